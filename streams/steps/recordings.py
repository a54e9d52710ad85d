"""The recordings in hand between two checkpoints: which block is new, and what must be saved."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from pydantic import ConfigDict, TypeAdapter

from schemas.codec import Received, decode_block
from schemas.errors import Refusal
from schemas.flights import Flight
from schemas.frames import Block, Withdrawal
from schemas.recordings import RecordingSummary, recording_id
from schemas.repaired import RepairedBlock
from schemas.settings import Settings
from schemas.sightings import Sighting
from streams.profiles import Profiles
from streams.steps.flight import FlightStep, Progress, RecordingState
from streams.steps.merge import record_sightings
from streams.steps.repair import MOST_HELD_BYTES, Repairer
from streams.store.database import Store
from streams.store.ledger import Ledger
from streams.store.recordings import StateChanges, load_state, save_states

log = logging.getLogger(__name__)

MOST_IN_MEMORY = 1000  # at about 40 kB of state each

# Wrapped in a tuple, since pydantic takes no configuration for a bare dataclass.
_SAVED_STATE = TypeAdapter(tuple[RecordingState], config=ConfigDict(ser_json_inf_nan="constants"))


@dataclass
class _Entry:
    summary: RecordingSummary
    progress: Progress | None = None
    """None once the recording is done or withdrawn."""
    saved: Progress | None = None
    """What the store has."""
    sightings: dict[int, Sighting] = field(default_factory=dict)

    def update(self, **changes: Any) -> None:
        self.summary = self.summary.model_copy(update=changes)


class Recordings:
    """A cache in front of the store. Whatever has been saved can be dropped and read again."""

    def __init__(self, store: Store, settings: Settings, profiles: Profiles, repairer: Repairer) -> None:
        self._store, self._settings, self._profiles, self._repairer = store, settings, profiles, repairer
        self._entries: dict[str, _Entry] = {}  # least recently used first
        self._unsaved: dict[str, _Entry] = {}
        self._heard_s: dict[tuple[str, str], float] = {}

    @property
    def has_unsaved(self) -> bool:
        return bool(self._unsaved)

    def summary(self, tail: str, recording: str) -> RecordingSummary:
        return self._entry(tail, recording).summary

    def take(self, received: Received) -> tuple[RepairedBlock, ...]:
        """Runs the flight step on a block, unless it is a repeat."""
        block = received.block
        entry = self._entry(block.info.tail, block.info.recording)
        is_new = block.info.revision > entry.summary.recording_revision
        progress = Progress.before(block) if is_new else entry.progress
        if progress is None or not (is_new or _continues(entry.summary, progress, block)):
            return ()
        if block.signals.channels.id != progress.state.channels_id:
            raise Refusal("its channels differ from those of the recording's earlier blocks")
        step = self._step(progress, block)
        if is_new:
            entry.summary, entry.progress, entry.sightings = _summary_of(block, step), progress, {}
        self._heard_s[block.info.tail, block.info.recording] = time.monotonic()
        if block.last:
            del self._heard_s[block.info.tail, block.info.recording]
        return self._run(entry, lambda: step.take(progress, received), "done" if block.last else "open")

    def pause(self, tail: str, recording: str) -> tuple[RepairedBlock, ...]:
        """Puts out what a recording that has gone quiet is holding back."""
        self._heard_s.pop((tail, recording), None)
        entry = self._entry(tail, recording)
        if entry.summary.status != "open" or (progress := entry.progress) is None:
            return ()
        if not progress.held:
            return self._run(entry, lambda: Progress(progress.state), "idle")
        return self._run(entry, lambda: self._step(progress, progress.held[0].block).pause(progress), "idle")

    def withdraw(self, withdrawal: Withdrawal) -> None:
        entry = self._entry(withdrawal.tail, withdrawal.recording)
        if withdrawal.revision >= entry.summary.recording_revision:
            entry.update(
                status="withdrawn", recording_revision=withdrawal.revision, error=None, failed_at=None
            )
            entry.progress, entry.sightings = None, {}
            self._unsaved[entry.summary.id] = entry

    def watch_open(self, is_mine: Callable[[str], bool]) -> None:
        """Starts the idle clock of the recordings that an earlier owner of these tails left open."""
        with self._store.reading() as ledger:
            still_open = ledger.find(RecordingSummary, status="open")
        self._heard_s |= {(s.tail, s.recording): time.monotonic() for s in still_open if is_mine(s.tail)}

    def quiet(self, for_s: float) -> list[tuple[str, str]]:
        """The tail and id of each open recording that has sent nothing for this long."""
        return [key for key, heard_s in self._heard_s.items() if time.monotonic() - heard_s >= for_s]

    def save(self, ledger: Ledger) -> list[Flight]:
        """Returns the flights that it altered or withdrew, as they were before."""
        changes, superseded = StateChanges(), list[Flight]()
        for id_, entry in self._unsaved.items():
            _note_changes(changes, id_, entry.saved, entry.progress)
            summary = entry.summary
            # An earlier revision's results stand until this one has put all of its own in their place.
            ended = {"done": summary.recording_revision, "withdrawn": summary.recording_revision + 1}
            oldest_standing = ended.get(summary.status, 0)
            if entry.sightings or oldest_standing:
                sightings = [*entry.sightings.values()]
                superseded += record_sightings(
                    ledger, summary.tail, summary.recording, sightings, oldest_standing
                )
            entry.saved, entry.sightings = entry.progress, {}
        save_states(ledger, changes)
        ledger.publish(entry.summary for entry in self._unsaved.values())
        self._unsaved = {}
        self._evict()
        return superseded

    def _run(self, entry: _Entry, step: Callable[[], Progress], status: str) -> tuple[RepairedBlock, ...]:
        summary = entry.summary
        self._unsaved[summary.id] = entry
        try:
            progress = step()
        except Exception as error:
            log.exception("Setting recording %s aside", summary.id)
            entry.update(
                status="set_aside",
                error=f"{type(error).__name__}: {error}"[:500],
                failed_at=datetime.now(UTC),
            )
            return ()
        entry.progress = None if status == "done" else Progress(progress.state, progress.held)
        entry.update(status=status, duration_s=progress.state.analysed_s, error=None, failed_at=None)
        for report in progress.reports:
            entry.sightings[report.flight.takeoff_s] = Sighting(
                recording_revision=summary.recording_revision, flight=report.flight, faults=report.faults
            )
        return progress.repaired

    def _step(self, progress: Progress, block: Block) -> FlightStep:
        profile = self._profiles.pick(block.signals.channels, progress.state.info.profile)
        room_bytes = MOST_HELD_BYTES // max(1, len(self._heard_s))
        return FlightStep(profile, self._settings.fuel, self._repairer, room_bytes)

    def _entry(self, tail: str, recording: str) -> _Entry:
        id_ = recording_id(tail, recording)
        entry = self._entries.pop(id_) if id_ in self._entries else self._load(id_, tail, recording)
        self._entries[id_] = entry
        return entry

    def _load(self, id_: str, tail: str, recording: str) -> _Entry:
        with self._store.reading() as ledger:
            summaries = ledger.find(RecordingSummary, id=id_)
            if not summaries:
                return _Entry(
                    RecordingSummary(
                        id=id_, tail=tail, recording=recording, recording_revision=-1, status="idle"
                    )
                )
            state, payloads = load_state(ledger, id_)
        if state is None:
            return _Entry(summaries[0])
        held = tuple(Received(decode_block(payload), payload) for payload in payloads)
        progress = Progress(_SAVED_STATE.validate_json(state)[0], held)
        return _Entry(summaries[0], progress, progress)

    def _evict(self) -> None:
        still_open = [(id_, entry) for id_, entry in self._entries.items() if entry.summary.status == "open"]
        self._entries = dict(still_open[max(0, len(still_open) - MOST_IN_MEMORY) :])


def _continues(summary: RecordingSummary, progress: Progress, block: Block) -> bool:
    if block.info.revision < summary.recording_revision or block.signals.end_s <= progress.received_s:
        return False
    # What follows a failed block is passed over and not taken as a gap, so that feeding it again loses nothing.
    return summary.status != "set_aside" or block.signals.offset_s <= progress.received_s


def _summary_of(block: Block, step: FlightStep) -> RecordingSummary:
    info, profile = block.info, step.profile
    return RecordingSummary(
        id=recording_id(info.tail, info.recording),
        tail=info.tail,
        recording=info.recording,
        recording_revision=info.revision,
        status="open",
        fleet=info.fleet or (profile and (profile.fleet or profile.name)),
        profile=profile and profile.name,
        source=info.source,
        start=info.start,
    )


def _note_changes(changes: StateChanges, id_: str, saved: Progress | None, now: Progress | None) -> None:
    if (saved and saved.state) is not (now and now.state):
        changes.states[id_] = _SAVED_STATE.dump_json((now.state,)).decode() if now else None
    was_held = {id(received): received for received in (saved.held if saved else ())}
    is_held = {id(received): received for received in (now.held if now else ())}
    changes.released += [(id_, r.block.signals.offset_s) for key, r in was_held.items() if key not in is_held]
    changes.held += [
        (id_, r.block.signals.offset_s, r.payload) for key, r in is_held.items() if key not in was_held
    ]
