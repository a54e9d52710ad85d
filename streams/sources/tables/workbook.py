"""Spreadsheets, and the HTML tables that pose as them."""

import zipfile
from datetime import date, time
from pathlib import Path

from schemas.errors import Refusal
from streams.sources.limits import MAX_IN_MEMORY_BYTES, check_size
from streams.sources.tables.sheet import LoadedSheet


def read_workbook(path: Path, wanted: str | None) -> dict[str, LoadedSheet]:
    """The sheet that is wanted, or else every visible sheet, by name."""
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            unpacked_bytes = sum(member.file_size for member in archive.infolist())
        check_size(unpacked_bytes, MAX_IN_MEMORY_BYTES, "unpacked, the workbook")
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            sheets = [sheet for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
            names = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
            if wanted is not None and wanted not in workbook.sheet_names:
                raise Refusal(f"there is no sheet {wanted!r}. The sheets are {', '.join(names)}.")
            cells = {
                name: workbook.get_sheet_by_name(name).to_python(skip_empty_area=False)
                for name in (names if wanted is None else [wanted])
            }
    except CalamineError as error:
        raise Refusal(f"the workbook cannot be read: {error}") from None
    return {
        name: LoadedSheet("workbook", [[_as_text(cell) for cell in row] for row in rows])
        for name, rows in cells.items()
    }


def _as_text(cell: object) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return cell.isoformat() if isinstance(cell, date | time) else str(cell)


def read_html(path: Path, encoding: str) -> LoadedSheet:
    """The page's longest table."""
    import lxml.html

    check_size(path.stat().st_size, MAX_IN_MEMORY_BYTES, "the page")
    parser = lxml.html.HTMLParser(encoding="utf-8", huge_tree=True)
    page = lxml.html.document_fromstring(path.read_text(encoding).encode(), parser)
    for line_break in page.iter("br"):
        line_break.tail = f" {line_break.tail or ''}"
    rows = max((table.xpath("./tr|./*/tr") for table in page.iter("table")), key=len, default=None)
    if not rows:
        raise Refusal("this web page holds no table.")
    cells = [[str(cell.text_content()) for cell in row.iterchildren("th", "td")] for row in rows]
    return LoadedSheet("HTML table", cells)
