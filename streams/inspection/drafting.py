"""A first profile for a new aircraft type, from the names, units and values in one recording."""

import json
import re
import textwrap
import tomllib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from models.flight.vocabulary import known_unit, named_like, place_in, side_of
from schemas.frames import Recording
from schemas.inspection import ChannelHealth
from schemas.profile import Profile
from schemas.units import conversion
from streams.home import Home
from streams.inspection.survey import survey
from streams.sources.reading import ReadOptions, read_recording

# For each role, the units that it can have. The first is assumed where the file gives none.
_FLIGHT_UNITS = {
    "altitude": ("ft", "m"),
    "airspeed": ("kt", "m/s", "km/h"),
    "ground_speed": ("kt", "m/s", "km/h"),
    "pitch": ("deg",),
    "roll": ("deg",),
}
_QUANTITY_UNITS = ("kg", "lb", "t", "gal", "l")
_FLOW_UNITS = ("kg/h", "lb/h", "kg/s", "kg/min", "gal/h", "l/h")
_ASSUMED_DENSITY_KG_L = 0.8
_FLYING_SHARE_OF_TOP_SPEED = 0.33
_SIGNATURE_CHANNELS = 5


@dataclass
class _Draft:
    health: dict[str, ChannelHealth]
    channels: dict[str, str] = field(default_factory=dict)
    """The line under [channels] for each channel that has been given a role."""
    chosen: dict[tuple[str, ...], str] = field(default_factory=dict)
    """The last unit seen among each set of possible ones. Like channels mostly share it."""

    def unit(self, name: str, match: re.Match[str], possible: tuple[str, ...]) -> str:
        """Describes the channel, and gives its unit."""
        said = (known_unit(self.health[name].unit), known_unit(match["unit"] or ""))
        unit = next((unit for unit in said if unit in possible), None)
        remark = "" if unit else "  # CHECK: the file gives no known unit"
        unit = self.chosen[possible] = unit or self.chosen.get(possible, possible[0])
        self.channels[name] = f'{{ unit = "{unit}" }}{remark}'
        return unit


def draft_profile(path: Path, options: ReadOptions, home: Home) -> str:
    """As TOML that loads as it is. What had to be assumed is marked CHECK."""
    recording = read_recording(path, options, home)
    draft = _Draft(
        {channel.name: channel for channel in survey(recording, None, home.settings.fuel).channels}
    )
    tables = ["[flight]", *_flight(draft, recording), "", "[fuel]", *_tanks(draft), *_engines(draft)]
    draft.channels |= dict.fromkeys(named_like("heading", draft.health), '{ unit = "deg", period = 360 }')
    draft.channels = draft.channels or dict.fromkeys(list(draft.health)[:_SIGNATURE_CHANNELS], "{}")
    lines = [
        f"name = {_quoted(recording.info.fleet or 'new-type')}",
        f"signature = [{', '.join(map(_quoted, list(draft.channels)[:_SIGNATURE_CHANNELS]))}]",
        "",
        *tables,
        "",
        "[channels]",
        *(f"{_quoted(name)} = {line}" for name, line in draft.channels.items()),
    ]
    text = "\n".join(lines)
    trial = survey(recording, Profile.model_validate(tomllib.loads(text)), home.settings.fuel)
    remarks = [
        "A draft, with roles guessed from the channels' names. Settle each CHECK, try it with "
        "`qarwatch inspect FILE --profile DRAFT.toml`, and put it in the home's profiles folder.",
        *(f"CHECK: {doubt}" for doubt in trial.doubts),
    ]
    if known := home.profiles.pick(recording.samples.channels, recording.info.profile):
        remarks.append(
            f"CHECK: the profile {known.name} fits this recording too. Take its name to replace it."
        )
    comments = (textwrap.fill(remark, 100, initial_indent="# ", subsequent_indent="# ") for remark in remarks)
    return "\n".join([*comments, text])


def _flight(draft: _Draft, recording: Recording) -> list[str]:
    lines, names = [], {}
    for role, units in _FLIGHT_UNITS.items():
        if found := named_like(role, draft.health):
            names[role], match = next(iter(found.items()))
            draft.unit(names[role], match, units)
        lines.append(f"{role} = {_quoted(names[role])}" if found else f'# {role} = ""  # no name suggests it')
    speed = names.get("airspeed") or names.get("ground_speed")
    if not speed:
        return lines
    if switch := next(iter(named_like("air_ground", draft.health)), None):
        draft.channels[switch] = "{ discrete = true }"
        airborne = _value_when_fastest(recording, switch, speed)
        lines += [f"air_ground = {_quoted(switch)}", f"airborne_value = {airborne:g}"]
    flying_kt = np.clip(_FLYING_SHARE_OF_TOP_SPEED * (draft.health[speed].high or 0), 50, 100)
    return [*lines, f"flying_speed_kt = {flying_kt:.0f}  # CHECK: a little under the slowest landing speed"]


def _value_when_fastest(recording: Recording, switch: str, speed: str) -> float:
    """Makers disagree on whether 1 is air or ground."""
    fastest, value = -np.inf, 1.0
    for block in recording.blocks():
        speeds, switches = (block.signals[name][~np.isnan(block.signals[name])] for name in (speed, switch))
        if len(speeds) and len(switches) and np.median(speeds) > fastest:
            fastest, value = float(np.median(speeds)), float(np.round(np.median(switches)))
    return value


def _tanks(draft: _Draft) -> list[str]:
    found = named_like("tank", draft.health)
    found = {name: match for name, match in found.items() if place_in(match)} or found  # not the total too
    lines = []
    for name, side in _sides(found).items():
        unit = draft.unit(name, found[name], _QUANTITY_UNITS)
        most_kg = (draft.health[name].high or 0) * conversion(unit, _ASSUMED_DENSITY_KG_L)[0]
        described = f'name = {_quoted(name)}, side = "{side}", quantity = {_quoted(name)}'
        lines.append(f"    {{ {described}, capacity_kg = {max(1, np.ceil(most_kg)):.0f} }},")
    if not lines:
        return ["# No name suggests a tank's quantity, and without those no leak can be found."]
    density = [f"density_kg_l = {_ASSUMED_DENSITY_KG_L}  # CHECK: avgas is 0.72"]
    return [
        *density,
        "tanks = [  # CHECK: the sides, and each capacity, which is only the most seen",
        *lines,
        "]",
    ]


def _engines(draft: _Draft) -> list[str]:
    found = named_like("flow", draft.health)
    found = {name: match for name, match in found.items() if place_in(match)} or found
    fans = {place_in(match): (name, match) for name, match in named_like("n1", draft.health).items()}
    lines = []
    for number, (name, side) in enumerate(_sides(found).items(), 1):
        draft.unit(name, found[name], _FLOW_UNITS)
        described = f'name = "engine {number}", side = "{side}", flow = {_quoted(name)}'
        if fan := fans.get(place_in(found[name])):
            draft.unit(*fan, ("%",))
            described += f", n1 = {_quoted(fan[0])}"
        lines.append(f"    {{ {described} }},")
    if not lines:
        return ["# No name suggests a fuel flow."]
    remark = "  # CHECK: if this flow is for each engine, list it once for each" if len(lines) == 1 else ""
    return [f"engines = [{remark}", *lines, "]"]


def _sides(found: dict[str, re.Match[str]]) -> dict[str, str]:
    places = {name: place_in(match) for name, match in sorted(found.items())}
    highest = max((int(digit) for place in places.values() for digit in re.findall(r"\d", place)), default=0)
    return {name: side_of(place, highest) for name, place in places.items()}


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
