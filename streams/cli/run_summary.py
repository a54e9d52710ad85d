"""What `run` says when it has finished."""

from collections import Counter
from collections.abc import Sequence

from streams.cli.loading_progress import amount
from streams.cli.terminal import counted, note, printable
from streams.loading import Loaded
from streams.runner import Runner

_NAMED_AT_MOST = 5


def summarise(results: Sequence[Loaded], runner: Runner) -> bool:
    """Prints the findings, and whatever was not checked. Returns whether all input went through."""
    went_through = all(loaded.is_clean for loaded in results)
    remarks: Counter[str] = Counter()
    for loaded in results:
        if not (info := loaded.recording):
            continue
        summary = runner.pipeline.recordings.summary(info.tail, info.recording)
        if summary.status == "set_aside":
            went_through = False
            note(f"{loaded.path}: set aside after {summary.duration_s:,} s, because of {summary.error}")
            continue
        if summary.status == "withdrawn":
            remark = "withdrawn earlier, so left out. --again brings it back."
        elif summary.id not in runner.tally.recordings:
            remark = "processed before, so left as it was. --again reprocesses it."
        elif summary.profile is None:
            remark = "no profile fits, so flights and fuel were not checked. `qarwatch inspect` drafts one."
        else:
            continue
        remarks[remark] += 1
        if remarks[remark] <= _NAMED_AT_MOST:
            note(f"{loaded.path}: {remark}")
    for remark, count in remarks.items():
        if count > _NAMED_AT_MOST:
            note(f"{counted(count - _NAMED_AT_MOST, 'more file')}: {remark}")
    for line in runner.tally.undelivered:
        note(line)
    _print_findings(results, runner)
    return went_through


def _print_findings(results: Sequence[Loaded], runner: Runner) -> None:
    tally = runner.tally
    print(f"Read {amount(results)}.")
    if tally.recordings:
        found = f"{counted(len(tally.flights), 'flight')} and {counted(len(tally.faults), 'fuel fault')}"
        print(f"Found {found}, and filled {counted(tally.filled_samples, 'sample')}.")
    if unchecked := [*tally.flights.values()].count(False):
        print(f"The leak check could not run on {counted(unchecked, 'flight')}: see `qarwatch show flights`.")
    for fault in tally.faults.values():
        print(printable(f"{fault.tail}  {fault.evidence}"))
