"""Passes a mission's refusal and warnings to the log as they arise."""

from collections.abc import Callable

from kitepilot.messages import Remarks
from kitepilot.runtime.mission import Mission


def remarks_of(mission: Mission, t_s: float = 0.0) -> Remarks:
    reason, refused = (mission.outcome.reason, mission.outcome.refused) if mission.outcome else ("", False)
    return Remarks(t_s, reason, refused, tuple(dict.fromkeys(mission.warnings)))


class Minutes:
    def __init__(self, mission: Mission, log: Callable[[Remarks], None]) -> None:
        self._mission, self._log, self._logged = mission, log, Remarks()

    def keep(self, t_s: float) -> None:
        if (remarks := remarks_of(self._mission)) != self._logged:
            self._logged = remarks
            self._log(remarks_of(self._mission, t_s))
