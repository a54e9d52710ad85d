"""Flights from a stream of validated samples."""

from dataclasses import dataclass
from datetime import timedelta

from models.flight.readings import reader_for
from models.flight.tracker import Leg, Tracker, last_leg, motion_keys, see, track
from schemas.faults import Fault
from schemas.flights import Check, Flight
from schemas.frames import RecordingInfo
from schemas.profile import Profile
from schemas.settings.fuel import FuelSettings
from schemas.signals import Signals


@dataclass(frozen=True)
class AnalysisState:
    tracker: Tracker = Tracker()


@dataclass(frozen=True)
class FlightReport:
    flight: Flight
    faults: tuple[Fault, ...]


def analyse(
    state: AnalysisState,
    signals: Signals,
    info: RecordingInfo,
    profile: Profile | None,
    settings: FuelSettings,
    final: bool,
) -> tuple[AnalysisState, tuple[FlightReport, ...]]:
    if profile is None:
        return state, ()
    tracker, handovers = state.tracker, []
    if signals.duration_s:
        motion = reader_for(profile, signals.channels, motion_keys(profile.flight)).read(signals)
        tracker, handovers = track(tracker, see(motion, motion[:0], profile.flight), signals.offset_s)
    legs = [*(handover.ended for handover in handovers), last_leg(tracker) if final else tracker.leg]
    return AnalysisState(tracker), tuple(_report(leg, info, profile) for leg in legs if leg)


def _report(leg: Leg, info: RecordingInfo, profile: Profile) -> FlightReport:
    takeoff = info.start + timedelta(seconds=leg.takeoff_s) if info.start else None
    flight = Flight(
        id=f"{info.tail}-{takeoff:%Y%m%dT%H%M}"
        if takeoff
        else f"{info.tail}-{info.recording}-{leg.takeoff_s}",
        tail=info.tail,
        fleet=info.fleet or profile.fleet or profile.name,
        recording=info.recording,
        source=info.source,
        takeoff=takeoff,
        takeoff_s=leg.takeoff_s,
        landing_s=leg.landing_s,
        airborne_s=leg.landing_s - leg.takeoff_s,
        complete=leg.saw_takeoff and leg.landed,
        burn_kg=None,
        checks=(Check(name="leak", coverage=0, reason="the fuel checks are not connected"),),
    )
    return FlightReport(flight, ())
