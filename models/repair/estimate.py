"""One gap's values and band: candidate models are fitted, and weighed on pretended gaps that they did not see."""

import statistics
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from models.repair.examples import Evidence, Examples, Gap
from models.repair.gap_lssvm import Bridges, GapLSSVM, P
from models.repair.own_shape import strays_by_shape
from models.repair.robust import weighted_quantile
from schemas.arrays import Counts, Samples, Series
from schemas.losses import Method

BAND = 0.9
_TRUSTS = np.array([0, 0.25, 0.5, 0.75, 1])
_REACHES = (1, 0.5, 2)
_MOST_LOST_SHARE = 0.3
_WEAK = 0.6


@dataclass(frozen=True)
class Effort:
    candidates: int
    examples: int
    inputs: int
    centres: int


@dataclass(frozen=True, eq=False)
class Estimate:
    """A value and a margin for each of a gap's rows."""

    values: Series
    margins: Series
    method: Method
    gains: dict[int, float]
    """How much the estimate moves with other channels' values, by which their finer samples are passed on."""
    error_share: float = 1.0
    """Its error on pretended gaps, as a share of a straight line's."""
    smooth: bool = True
    """False if there is nothing between its values."""


class _Candidate(NamedTuple):
    model: GapLSSVM
    trust: float
    """How much of the model's departure from a straight line did best on the held-out examples."""
    error_share: float
    margin: float
    level: float
    """The constant to add to the model where there is no reading to start from."""

    def follow(self, features: Samples) -> Series:
        return self.trust * self.model.predict(features) if self.trust else np.zeros(len(features))

    def course(self, evidence: Evidence, gap: Gap, progress: Samples) -> Series:
        """How far the channel strays from the line between the gap's ends, or its values if there are none."""
        inside = self.follow(evidence.features[gap.start : gap.stop])
        if not gap.ends:
            return inside + self.level
        at_ends = self.follow(evidence.features[gap.ends])
        strays: Series = inside - at_ends[0] - progress * (at_ends[-1] - at_ends[0])
        return strays

    def gains(self, channel_count: int) -> dict[int, float]:
        slopes = zip(self.model.chosen_, self.model.linear_.tolist(), strict=True)
        return {
            feature: self.trust * slope for feature, slope in slopes if feature < channel_count and self.trust
        }


def estimate(
    evidence: Evidence, gap: Gap, known: Counts, remembered: Counts, effort: Effort
) -> Estimate | None:
    """None if too little is known of the channel. `known` and `remembered` are the rows that have it."""
    rng = np.random.default_rng([gap.channel, evidence.timeline.start_s + gap.start])
    moments, progress = gap.bridge(np.arange(gap.start, gap.stop))
    some = slice(None, None, 1 + len(progress) // 24)
    real = Bridges(evidence.features.take(moments[:, some], axis=0), progress[some])
    wanted, appeal = real.strays(real.features), _appeal(evidence, gap)
    candidates = []
    for number in range(effort.candidates):
        reach = _REACHES[number % len(_REACHES)]
        if examples := evidence.draw(gap, known, remembered, effort.examples, reach, rng):
            model = GapLSSVM(effort.inputs + number // len(_REACHES) % 3, effort.centres)
            candidates.append(_try(model, examples, gap, wanted, appeal))
    if not candidates:
        return None

    courses = np.array([candidate.course(evidence, gap, progress) for candidate in candidates])
    course = np.median(courses, axis=0) if len(candidates) > 1 else courses[0]
    disagreements = abs(courses - course)
    typical = candidates[int(disagreements.sum(axis=1).argmin())]
    error_share = statistics.median(candidate.error_share for candidate in candidates)
    margin = statistics.median(candidate.margin for candidate in candidates)
    values = course
    if gap.ends:
        # A departure from the line that is small beside the model's own error is more likely noise.
        size = abs(course).mean() ** 2
        course = course * (size / (size + P["shr"] * (margin / 4) ** 2 + 1e-30))
        left, right = evidence.timeline.values[moments[1:, 0], gap.channel].tolist()
        turns = _hidden_turns(evidence, gap, typical, margin)
        values = left + progress * (right - turns - left) + course
        if len(gap.ends) == 2 and not turns and (error_share > _WEAK or effort.candidates > 1):
            values += _own_shape(evidence, gap, known, typical, effort.examples, rng)
    doubt = P["rho"] * error_share * abs(course) * bool(gap.ends) + P["dis"] * disagreements.mean(axis=0)
    margins = P["band"] * np.hypot(margin * _widening(gap, moments, progress), doubt)
    method = Method.LSSVM if course.any() else Method.INTERPOLATED
    return Estimate(values, margins, method, typical.gains(len(evidence.timeline.known)), error_share)


def _own_shape(
    evidence: Evidence,
    gap: Gap,
    known: Counts,
    candidate: _Candidate,
    examples: int,
    rng: np.random.Generator,
) -> Series:
    """Carries across the gap the course of what the candidate leaves unexplained."""
    reach = min(3 * max(gap.length, 40), 1000)
    first, stop = max(gap.start - reach, 0), gap.stop + reach
    features = evidence.features[first:stop]
    near = known[known.searchsorted(first) : known.searchsorted(stop)] - first
    residual = features[:, gap.channel] - candidate.follow(features)
    start, stop = gap.start - first, gap.stop - first
    bridged = np.interp(np.arange(len(features)), near, residual[near])
    return strays_by_shape(bridged, Gap(gap.channel, start, stop, start - 1, stop), near, examples, rng)


def _appeal(evidence: Evidence, gap: Gap) -> Samples:
    """An input is worth less the more of the gap it misses itself."""
    known = evidence.timeline.known
    lost = 1 - np.count_nonzero(known[:, gap.start : gap.stop], axis=1) / (gap.stop - gap.start)
    lost += 0.1 * (~known[:, gap.ends]).sum(axis=1)
    appeal = np.where(lost > _MOST_LOST_SHARE, 0, 1 - 2 * lost).astype(np.float32)
    appeal[gap.channel] = 0
    return np.concatenate([appeal] * evidence.memory.kinds)


def _try(model: GapLSSVM, examples: Examples, gap: Gap, wanted: Samples, appeal: Samples) -> _Candidate:
    weights, held_out = examples.likeness * ~examples.held_out, examples.held_out
    strays, bridges = examples.strays, examples.bridges
    weights /= weights.sum()
    errors = model.fit(bridges, strays, weights, wanted, appeal).errors_
    by_trust = abs(strays - _TRUSTS[:, None] * (strays - errors))
    losses = by_trust @ (examples.likeness * held_out)
    best = int(losses.argmin()) if model.chosen_ else 0
    # Errors are smallest beside a gap's ends. The band is found for its middle.
    sizes = by_trust[best] / _bulge(bridges.progress) if len(gap.ends) == 2 else by_trust[best]
    margin = max(weighted_quantile(sizes, examples.likeness * part, BAND) for part in (held_out, ~held_out))
    margin *= max(1, gap.length / examples.length) ** 0.5 if gap.ends else 1
    level = 0.0
    if not gap.ends:
        inside = bridges.features[0]
        level = weighted_quantile(
            inside[:, gap.channel] - _TRUSTS[best] * model.predict(inside), weights, 0.5
        )
    return _Candidate(model, _TRUSTS[best], (losses[best] + 1e-30) / (losses[0] + 1e-30), margin, level)


def _bulge(progress: Samples) -> Samples:
    return np.sqrt(0.15 + 3.4 * progress * (1 - progress))


def _widening(gap: Gap, moments: Counts, progress: Samples) -> Series | Samples:
    if len(gap.ends) == 2:
        return _bulge(progress)
    return (
        np.sqrt(0.15 + 1.7 * abs(moments[0] - moments[1]) / gap.length)
        if gap.ends
        else np.ones(len(progress))
    )


def _hidden_turns(evidence: Evidence, gap: Gap, candidate: _Candidate, margin: float) -> float:
    """An angle is unwound the short way round a gap. Other channels can show that it went the long way."""
    period = evidence.timeline.periods[gap.channel]
    if margin >= period / 8:
        return 0.0
    ends = evidence.features[gap.ends]
    unexplained = ends[:, gap.channel] - candidate.follow(ends)
    return float(period * round((unexplained[-1] - unexplained[0]) / period))
