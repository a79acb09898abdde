"""The figures on offer: the operator's own routines, then the built-in ones."""

from collections.abc import Sequence
from typing import NamedTuple

from kitepilot.cockpit.protocol import Listing
from kitepilot.errors import InputError
from kitepilot.messages import Estimate, Track
from kitepilot.rig import Rig
from kitepilot.routines import catalogue
from kitepilot.routines.feasibility import check
from kitepilot.routines.load import load_routine

USUAL_WIND_M_S = 6.0


class Placed(NamedTuple):
    track: Track
    objection: str
    refused: bool


class Repertoire:
    """`judged` False skips the wind check, which knows only real kites. `force` makes it a warning."""

    def __init__(
        self, rig: Rig, routines: Sequence[str] = (), force: bool = False, judged: bool = True
    ) -> None:
        self._rig, self._force, self._judged = rig, force, judged
        self._loaded = {index: load_routine(routine, rig) for index, routine in enumerate(routines)}
        self.listings = [Listing(routine.name, routine.description) for routine in self._loaded.values()]
        self.listings += [Listing(*entry) for entry in catalogue.descriptions().items()]

    def warm_up(self) -> None:
        """Compiling the check in flight would starve the sticks."""
        if self._judged:
            check(self._rig, Track("", [0.0, 1.0], [0.0, 0.0], [0.5, 0.5], [0.0, 0.0]), USUAL_WIND_M_S)

    def place(self, index: int, estimate: Estimate | None) -> Placed:
        """For the wind of the moment. It takes a while, and raises `InputError` if the site has no room."""
        if index >= len(self.listings):
            raise InputError("there is no such figure; reload the page")
        if index not in self._loaded:
            self._loaded[index] = load_routine(self.listings[index].name, self._rig)
        routine = self._loaded[index]
        track = routine.track(estimate.mean_wind_azimuth if estimate else 0.0)
        if estimate is None or not self._judged:
            return Placed(track, "", False)
        objections = check(self._rig, track, estimate.mean_wind_m_s, estimate.mean_wind_azimuth, aloft=True)
        objection = objections[0].text if objections else ""
        return Placed(track, objection, bool(objection) and not (routine.timed or self._force))
