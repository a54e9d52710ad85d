"""Makes one finding of each fault, however many checks saw it, and gives it its prognosis."""

import math
import re
from dataclasses import replace
from datetime import timedelta

from models.flight.ticks import Layout
from models.fuel.prognosis import TankCondition, prognose
from models.fuel.watch.balance_notes import describe_episode
from models.fuel.watch.checks import Watch
from models.fuel.watch.limits import describe_breach
from models.fuel.watch.lines import describe_line
from models.fuel.watch.symptoms import SINCE, Symptom
from schemas.faults import Fault
from schemas.flights import Flight
from schemas.prognosis import Prognosis
from schemas.settings.fuel import FuelSettings


def faults_of(watch: Watch, flight: Flight, layout: Layout, settings: FuelSettings) -> tuple[Fault, ...]:
    symptoms = [describe_episode(episode) for episode in watch.balance.episodes]
    symptoms = _with_lines(symptoms, [each for line in watch.lines for each in describe_line(line, layout)])
    for breach in watch.breaches:
        if breach.found and not _awaits_a_jump(watch, breach.onset_s):
            symptoms = _with_breach(symptoms, describe_breach(breach, breach.found, layout), layout)
    symptoms.sort(key=lambda symptom: (symptom.found.at_s, symptom.key))
    return tuple(_fault(each, flight, _prognosis(each, symptoms, layout, settings)) for each in symptoms)


def _awaits_a_jump(watch: Watch, onset_s: int) -> bool:
    """A limit that was crossed as a gauge jumped is not believed until the jump has been judged."""
    return any(abs(onset_s - jump.at_s) < 60 for jump in watch.balance.jumps)


def _with_lines(symptoms: list[Symptom], diagnosed: list[Symptom]) -> list[Symptom]:
    for new in diagnosed:
        leak = next((each for each in symptoms if each.key == "loss" and each.kind == "leak"), None)
        if new.kind == "pipeline" and leak and leak.tank == new.tank:
            evidence = (
                f"{new.evidence} It loses about {leak.rate_kg_h:,.0f} kg/h; {leak.lost_kg:,.0f} kg lost."
            )
            new = replace(
                new, evidence=evidence, rate_kg_h=leak.rate_kg_h, lost_kg=leak.lost_kg, trace=leak.trace
            )
            symptoms = [each for each in symptoms if each is not leak]
        # The network reads a leak from the tank's level, which the balance check may have explained already.
        if new.kind == "leak" and any(
            each.kind in ("leak", "engine_leak", "imbalance", "gauge") for each in symptoms
        ):
            continue
        symptoms = [*symptoms, replace(new, key="loss") if new.kind == "leak" else new]
    return symptoms


def _with_breach(symptoms: list[Symptom], breach: Symptom, layout: Layout) -> list[Symptom]:
    """A limit that another fault explains becomes part of that finding. Real low fuel always has its own."""
    sides = [tank.side for tank in layout.profile.fuel.tanks]
    for cause in symptoms:
        side = None if cause.tank is None else sides[cause.tank]
        is_misread = cause.kind == "gauge" and cause.severity != "info" and cause.onset_s <= breach.found.at_s
        if breach.kind == "low_fuel" and breach.tank is not None:
            if is_misread and side == sides[breach.tank] and cause.reads_high_kg < 0:
                return symptoms
        elif cause.key == breach.key or (breach.kind == "imbalance" and _unbalances(cause, breach, side)):
            severity = breach.severity if cause.severity == "info" else cause.severity
            merged = replace(cause, severity=severity, evidence=f"{cause.evidence} The {breach.evidence}")
            merged = replace(merged, evidence=merged.evidence.replace(f"min {SINCE}", "min"))
            if cause.key == breach.key and breach.found.at_s < cause.found.at_s:
                merged = replace(merged, found=breach.found)
            return [merged if each is cause else each for each in symptoms]
    return [*symptoms, breach]


def _unbalances(cause: Symptom, imbalance: Symptom, side: str | None) -> bool:
    is_one_sided = cause.kind in ("leak", "pipeline", "gauge") and side in ("left", "right")
    return (is_one_sided or cause.kind == "engine_leak") and cause.onset_s <= imbalance.found.at_s


def _prognosis(
    symptom: Symptom, symptoms: list[Symptom], layout: Layout, settings: FuelSettings
) -> Prognosis | None:
    """With every fault that was known by then. A tank with a failed pump, valve or line is not relied on."""
    found, tanks = symptom.found, []
    if not found.demand_kg_h or all(map(math.isnan, found.levels_kg)):
        return None
    for number, tank in enumerate(layout.profile.fuel.tanks):
        own = [each for each in symptoms if each.tank == number and each.found.at_s <= found.at_s]
        is_cut_off = any(each.key.startswith("line-") and each.kind != "gauge" for each in own)
        tanks.append(
            TankCondition(
                tank.name,
                fuel_kg=found.levels_kg[number] - sum(each.reads_high_kg for each in own),
                capacity_kg=tank.capacity_kg,
                leak_kg_h=sum(each.rate_kg_h or 0 for each in own if each.kind == "leak"),
                max_flow_kg_h=0 if is_cut_off else tank.max_feed_kg_h or math.inf,
            )
        )
    return prognose(tanks, round(found.demand_kg_h), settings.feed_method)


def _fault(symptom: Symptom, flight: Flight, prognosis: Prognosis | None) -> Fault:
    into_flight_s = symptom.onset_s - flight.takeoff_s
    onset = flight.takeoff + timedelta(seconds=into_flight_s) if flight.takeoff else None
    since = f"since {onset:%H:%M} UTC" if onset else f"since {symptom.onset_s:,} s into the recording"
    suffix = re.sub(r"\s+", "-", symptom.key)
    return Fault(
        id=f"{flight.id}-{suffix}",
        tail=flight.tail,
        fleet=flight.fleet,
        flight=flight.id,
        recording=flight.recording,
        source=flight.source,
        kind=symptom.kind,
        place=symptom.place,
        severity=symptom.severity,
        onset_s=symptom.onset_s,
        detected_s=symptom.found.at_s,
        onset=onset,
        lost_kg=symptom.lost_kg,
        evidence=symptom.evidence.replace(SINCE, since),
        rate_kg_h=symptom.rate_kg_h,
        trace=symptom.trace,
        prognosis=prognosis,
    )
