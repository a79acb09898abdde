"""Each figure as flown and as intended, with the judge's marks."""

from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from kitepilot.messages import Floats
from kitepilot.rig import Rig
from kitepilot.routines.judge import CRITERIA, FigureScore, judge
from kitepilot.runtime.report.markup import NOTHING, section, table, tag
from kitepilot.runtime.report.sky import lay_out, sky_svg, with_turns
from kitepilot.runtime.summary import Columns, Trace

MOST_CARDS = 24
GOOD, FAIR = 80, 50
_CARD_PX = (320, 220)
_CARD_ROWS_PER_S = 25


class Figure(NamedTuple):
    marks: FigureScore
    start_s: float | None  # from the start of the log; None if it was not reached
    intended: Floats
    flown: Floats


def judged(trace: Trace, columns: Columns) -> list[Figure]:
    figures, log_s = [], columns.steps["t_s"] - columns.steps["t_s"][:1]
    for track, rows in trace.routines():
        during = np.isfinite(columns.steps["routine_t_s"][rows])
        routine_t_s, flown = columns.steps["routine_t_s"][rows][during], columns.flown[rows][during]
        t_s, track_s, wanted = log_s[rows][during], np.array(track.t_s), track.poses().T.copy()
        for marks in judge(track, routine_t_s, flown):
            first, last = np.searchsorted(routine_t_s, [marks.start_s, marks.end_s])
            count = 2 + int((marks.end_s - marks.start_s) * _CARD_ROWS_PER_S)
            even_s = np.linspace(marks.start_s, marks.end_s, count)
            intended = np.column_stack([np.interp(even_s, track_s, column) for column in wanted])
            figures.append(Figure(marks, t_s[first] if last > first else None, intended, flown[first:last]))
    return figures


def figures_section(figures: list[Figure], rig: Rig) -> Element | None:
    if not figures:
        return None
    numbered = list(enumerate(figures, 1))
    reached = [each for each in numbered if each[1].start_s is not None]
    drawn = sorted(
        sorted(reached, key=lambda each: each[1].marks.score)[:MOST_CARDS], key=lambda each: each[0]
    )
    note = "Marks are of 100, by kitepilot's own formula. Point at one to see the flaw behind it."
    if len(drawn) < len(reached):
        note += f" The {MOST_CARDS} figures with the lowest scores are drawn."
    head = ("Figure", "From", "Score", *map(str.capitalize, CRITERIA), "Flown", "Wrong turns")
    return section(
        "Figures",
        tag("div.cards", *(_card(*each, rig) for each in drawn)),
        table(head, (_row(*each) for each in numbered)),
        tag("p.note", note),
    )


def _card(number: int, figure: Figure, rig: Rig) -> Element:
    title = f"{number}. {figure.marks.name}"
    scene = lay_out(rig, figure.intended, figure.flown, np.ones(len(figure.flown), bool), _CARD_PX)
    scene = with_turns(scene, rig, figure.intended, figure.flown)
    return tag("div", tag("h3", tag("span", title), _mark("b", figure.marks.score)), sky_svg(scene, title))


def _row(number: int, figure: Figure) -> list[Element | str]:
    marks = figure.marks
    parts = [
        _mark("span", marks.parts[name], title=f"{marks.flaws[name]:.2f} {criterion.unit}")
        if name in marks.parts
        else NOTHING
        for name, criterion in CRITERIA.items()
    ]
    start = "not reached" if figure.start_s is None else f"{figure.start_s:.0f} s"
    flown = f"{marks.completeness:.0%}", str(marks.extra_turns)
    return [f"{number}. {marks.name}", start, _mark("b", marks.score), *parts, *flown]


def _mark(name: str, mark: float, **attributes: str) -> Element:
    grade = "good" if mark >= GOOD else "fair" if mark >= FAIR else "bad"
    return tag(f"{name}.{grade}", f"{mark:.0f}", **attributes)
