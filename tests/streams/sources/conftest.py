import pytest

from streams.home import Home
from streams.sources.reading import ReadOptions, read_any


@pytest.fixture
def read(tmp_path, home):
    """Reads text or bytes as a file of that name, or a path as it is."""

    def read_content(content, name="file.csv", settings=None, **options):
        if settings is not None:
            (home / "qarwatch.toml").write_text(settings)
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_any(path, ReadOptions(**options), Home(home))

    return read_content
