"""Says before a track is flown whether the wind allows it, and if not, what would."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.ndimage import uniform_filter1d

from kitepilot.messages import Floats, Track
from kitepilot.model.frames import GRAVITY_M_S2
from kitepilot.model.ground import Terrain
from kitepilot.rig import Rig
from kitepilot.routines.airspace import runs, within
from kitepilot.routines.compiler import DrawnTrack
from kitepilot.routines.demand import Flyer

# A track must be possible in a lull and bearable in a gust of these shares of the mean wind.
LULL, GUST = 0.85, 1.3
SHORTFALL_M_S2 = 0.5  # for a second, this leaves the kite a quarter of a metre behind
LEAST_PULL_WEIGHTS = 0.5  # under this share of the kite's weight, the lines sag too much to steer by
MAX_OBJECTIONS = 5
_STEP_S = 0.1
_GUST_EVERY = 3  # rows; load changes slowly
_CURE_ROWS = 150
_EASY_STRAIN = 0.2
_LIFT_OFF_M_S2 = 0.5
_WINDS_M_S = np.arange(1.0, 20.1, 0.5)
_SLOWER = (0.85, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2)
_CAUSES = (
    "the sails cannot give the force",
    "the lines would go slack",
    "a gust would load a line beyond winch.max_tension_n",
    "the winches would run out of travel (winch.travel_m)",
    "the winches are too slow (winch.max_speed_m_s)",
)


class Objection(NamedTuple):
    text: str
    move: str
    t_s: float  # into the track, where it is worst
    wind_m_s: float | None  # the nearest mean wind in which the move would do
    speed_share: float | None  # of its speed, at which it would do in today's wind


class _Trial:
    def __init__(self, rig: Rig, wind_azimuth: float, aloft: bool) -> None:
        self._winch, self._wind_azimuth = rig.winch, wind_azimuth
        self.flyer = Flyer(rig)
        self._least_pull_n = LEAST_PULL_WEIGHTS * GRAVITY_M_S2 * self.flyer.airframe.mass_kg
        rolls = (0.0,) if aloft else (0.0, math.pi)  # it lands upright, but may be parked either way up
        parked = [(wind_azimuth, Terrain(rig).elevation(wind_azimuth, roll), roll) for roll in rolls]
        rising = 0.0, _LIFT_OFF_M_S2 / self.flyer.airframe.range_m, 0.0
        self._lift_off = np.array([[pose, (0.0, 0.0, 0.0), rising] for pose in parked])

    def can_launch(self, wind_m_s: float) -> bool:
        """The wind is weakest at the ground, where every flight begins and ends."""
        demand = self.flyer.demand(self._lift_off, LULL * wind_m_s, self._wind_azimuth)
        return bool(demand.shortfall_m_s2.max() <= SHORTFALL_M_S2)

    def strains(self, motion: Floats, flying: Floats, wind_m_s: float, share: float = 1.0) -> Floats:
        """For each cause and row, what is needed over what there is. Over 1 is impossible."""
        motion, step_s = motion * np.array([1, share, share**2])[:, None], _STEP_S / share
        lull = self.flyer.demand(motion, LULL * wind_m_s, self._wind_azimuth)
        gust = self.flyer.demand(motion[::_GUST_EVERY], GUST * wind_m_s, self._wind_azimuth)
        second = max(1, round(1 / step_s))
        winding_m_s = np.abs(np.diff(lull.payouts_m, axis=0, prepend=lull.payouts_m[:1])).max(axis=1) / step_s
        needs = [
            uniform_filter1d(lull.shortfall_m_s2 * flying, second, mode="constant") / SHORTFALL_M_S2,
            self._least_pull_n / np.maximum(uniform_filter1d(lull.pull_n, second), self._least_pull_n / 2),
            np.repeat(gust.tension_n, _GUST_EVERY)[: len(motion)] / self._winch.max_tension_n,
            np.abs(lull.payouts_m).max(axis=1) / self._winch.travel_m,
            uniform_filter1d(winding_m_s, 3) / self._winch.max_speed_m_s,
        ]
        return np.asarray(np.array(needs) * flying)

    def is_easy(self, motion: Floats, flying: Floats, wind_m_s: float, share: float) -> bool:
        """With room to spare, as a move typed with a lower speed is not quite the same move slowed down."""
        strains = self.strains(motion, flying, wind_m_s, share)
        return bool(strains.max() <= 1 and strains[0].max() <= _EASY_STRAIN)


def check(
    rig: Rig, track: Track, wind_m_s: float, wind_azimuth: float = 0.0, aloft: bool = False
) -> list[Objection]:
    """The worst impossible moves, worst first; none if it can be flown. The wind is the mean at 10 m."""
    t_s, motion = _motion(track)
    flying, trial = (~within(t_s, track.grounded)).astype(float), _Trial(rig, wind_azimuth, aloft)
    strains = trial.strains(motion, flying, wind_m_s)
    winds = sorted(filter(trial.can_launch, _WINDS_M_S.tolist()), key=lambda wind: abs(wind - wind_m_s))
    launches, objections = trial.can_launch(wind_m_s), []
    for move, row, rows in _worst_moves(track, t_s, strains.max(axis=0)):
        part = motion[rows], flying[rows]
        wind = next((wind for wind in winds if trial.strains(*part, wind).max() <= 1), None)
        shares = _SLOWER if launches else ()
        share = next((share for share in shares if trial.is_easy(*part, wind_m_s, share)), None)
        range_m, cause = trial.flyer.airframe.range_m, _CAUSES[strains[:, row].argmax()]
        slower = None if share is None else _slower(motion[rows], range_m, share)
        text = (
            f"{move} cannot be flown in {wind_m_s:.1f} m/s: at {t_s[row]:.1f} s, "
            f"{_doing(motion[row], range_m)}, {cause}. {_cure(wind, slower)}"
        )
        objections.append(Objection(text, move, float(t_s[row]), wind, share))
    if not launches and not objections:
        wind = next(iter(winds), None)
        text = f"{wind_m_s:.1f} m/s is too little to launch and land under control. {_cure(wind, None)}"
        objections.append(Objection(text, "launch", 0.0, wind, None))
    return objections


def _motion(track: Track) -> tuple[Floats, Floats]:
    """Differences over a step, not the spline's slopes, so that a recorded track's jitter is no demand."""
    t_s = np.arange(0.0, max(track.t_s[-1], 2.5 * _STEP_S), _STEP_S, dtype=np.float64)
    spline = PchipInterpolator(track.t_s, track.poses())
    poses = spline(np.minimum(t_s, track.t_s[-1]))
    rates = np.gradient(poses, _STEP_S, axis=0)
    return t_s, np.stack([poses, rates, np.gradient(rates, _STEP_S, axis=0)], axis=1)


def _worst_moves(track: Track, t_s: Floats, strain: Floats) -> Iterator[tuple[str, int, slice]]:
    """Each one's name, its worst row, and the rows about it that a cure must cover."""
    moves = track.moves if isinstance(track, DrawnTrack) else []
    starts = np.searchsorted(t_s, [move.start_s for move in moves]).tolist()
    spans = [(move.name, a, b) for move, a, b in zip(moves, starts, [*starts[1:], len(t_s)], strict=False)]
    spans = spans or [(track.name, start, end) for start, end in runs(strain > 1)]
    peaks = [
        (start + int(strain[start:end].argmax()), name, start, end)
        for name, start, end in spans
        if end > start
    ]
    named: list[str] = []
    for row, name, start, end in sorted(peaks, key=lambda peak: -strain[peak[0]]):
        if strain[row] <= 1 or len(named) == MAX_OBJECTIONS:
            return
        if not moves or name not in named:
            named.append(name)
            margin = round(1 / _STEP_S) if not moves else round(0.5 / _STEP_S)
            yield (
                name,
                row,
                slice(max(0, start - margin, row - _CURE_ROWS), min(end + margin, row + _CURE_ROWS)),
            )


def _doing(motion: Floats, range_m: float) -> str:
    (azimuth, elevation, roll), (azimuth_rate, elevation_rate, roll_rate) = motion[:2]
    right, up = range_m * math.cos(elevation) * azimuth_rate, range_m * elevation_rate
    speed_m_s, ahead = math.hypot(right, up), math.cos(math.atan2(right, up) - roll)
    way = "forwards" if ahead > 0.7 else "backwards" if ahead < -0.7 else "sideways"
    doings = [f"flying {way} at {speed_m_s:.1f} m/s"] if speed_m_s > 0.2 else []
    doings += [f"turning at {abs(math.degrees(roll_rate)):.0f}°/s"] if abs(roll_rate) > 0.2 else []
    across, height, tilt = (round(math.degrees(angle)) for angle in (azimuth, elevation, roll))
    return f"{' and '.join(doings) or 'hovering'} (azimuth {across}°, elevation {height}°, roll {tilt}°)"


def _slower(motion: Floats, range_m: float, share: float) -> str:
    rates = share * np.abs(motion[:, 1])
    speed_m_s = math.floor(10 * range_m * np.hypot(rates[:, 0], rates[:, 1]).max()) / 10
    top = f"{speed_m_s:g} m/s" if speed_m_s > 0.2 else f"{math.degrees(rates[:, 2].max()):.0f}°/s"
    return f"at {share:.0%} of its speed ({top})"


def _cure(wind_m_s: float | None, slower: str | None) -> str:
    cures = []
    if wind_m_s is not None:
        cures.append(f"in {wind_m_s:g} m/s of wind")
    if slower:
        cures.append(slower)
    if not cures:
        return "No wind or speed would do: fly it lower and nearer the middle, or check the rig's limits."
    return f"It would do {', or '.join(cures)}."
