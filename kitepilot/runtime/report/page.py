"""The report: what went wrong first, then the flight in figures and charts."""

from collections.abc import Sequence
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from kitepilot.messages import Phase, Remarks
from kitepilot.rig import Rig
from kitepilot.runtime.mission import Outcome
from kitepilot.runtime.report.figures import Figure, figures_section, judged
from kitepilot.runtime.report.findings import Finding, findings
from kitepilot.runtime.report.markup import section, table, tag, tiles, write_page
from kitepilot.runtime.report.signals import signal_sections
from kitepilot.runtime.report.sky import Scene, lay_out, sky_figure
from kitepilot.runtime.summary import Columns, Summary, Trace

MOST_FINDINGS, MOST_EVENTS = 6, 1000
WINDOW_TITLE = "Azimuth and elevation, seen from the box"
_WINDOW_PX = (1000, 480)


def is_simulated(columns: Columns, rig: Rig) -> bool:
    """An external simulator leaves no truth in the log."""
    return bool(len(columns.truths)) or rig.winch.driver in ("sim", "external")


def whole_flight(columns: Columns, rig: Rig, size_px: tuple[int, int]) -> Scene:
    intended = np.where(columns.during(Phase.ROUTINE)[:, None], columns.steps["intended"], np.nan)
    return lay_out(rig, intended, columns.flown, columns.during(Phase.ROUTINE, Phase.MANUAL), size_px)


def write_report(path: Path, name: str, trace: Trace, rig: Rig, remarks: Remarks) -> list[Finding]:
    """Returns what went wrong."""
    columns = trace.columns()
    found, figures, t_s = findings(trace, columns), judged(trace, columns), columns.steps["t_s"]
    zero_s = float(t_s[0]) if len(t_s) else 0.0
    problems = [Finding(finding.t_s - zero_s, finding.text) for finding in found]
    contents: list[Element | None] = [_verdict(problems, remarks.reason, remarks.warnings, columns)]
    if len(t_s):
        contents += [
            _headlines(trace.summary(Outcome(False, False), 0.0, [], {}), figures),
            section("The flight", sky_figure(whole_flight(columns, rig, _WINDOW_PX), WINDOW_TITLE)),
            figures_section(figures, rig),
            *signal_sections(columns, rig, [finding.t_s for finding in found]),
            _events(trace, zero_s),
        ]
    source = "the simulator's true pose" if len(columns.truths) else "the filter's estimate"
    subtitle = (
        f"A {rig.kite.span_m:g} m kite on {rig.lines.length_m:g} m lines. "
        f"What was flown is taken from {source}."
    )
    write_page(path, name, subtitle, is_simulated(columns, rig), *contents)
    return problems


def _verdict(problems: list[Finding], reason: str, warnings: Sequence[str], columns: Columns) -> Element:
    lines = [f"At {t_s:.1f} s: {text}" for t_s, text in problems[:MOST_FINDINGS]]
    if len(problems) > MOST_FINDINGS:
        lines.append(f"And {len(problems) - MOST_FINDINGS} more.")
    if reason and all(reason != problem.text for problem in problems):
        lines.append(f"Not flown as planned: {reason}")
    notes = [tag("p", f"Warning: {warning}") for warning in warnings]
    if lines:
        later = tag("ul", *(tag("li", line) for line in lines[1:])) if lines[1:] else None
        return tag(
            "section.verdict.bad", tag("h2", "What went wrong first"), tag("p.first", lines[0]), later, *notes
        )
    if not columns.during(Phase.ROUTINE, Phase.MANUAL).any():
        return tag("section.verdict.fair", tag("h2", "No fault, but no routine was flown"), *notes)
    return tag("section.verdict.good", tag("h2", "Nothing went wrong"), *notes)


def _headlines(summary: Summary, figures: list[Figure]) -> Element:
    score = float(np.mean([figure.marks.score for figure in figures])) if figures else None
    values = [
        ("mean score, of 100", score, "{:.0f}"),
        ("position error, RMS", summary.position_rms_m, "{:.3f} m"),
        ("roll error, RMS", summary.roll_rms_deg, "{:.1f}°"),
        ("hardest touch", summary.hardest_touch_m_s, "{:.1f} m/s"),
        ("most on a line", summary.peak_tension_n, "{:.0f} N"),
        ("logged", summary.flight_s, "{:.1f} s"),
    ]
    return tiles((label, form.format(value)) for label, value, form in values if value is not None)


def _events(trace: Trace, zero_s: float) -> Element | None:
    rows = [
        (f"{event.t_s - zero_s:.2f} s", event.kind, tag("b.bad" if event.fault else "span", event.text))
        for event in trace.events[:MOST_EVENTS]
    ]
    more = tag("p.note", f"These are the first {MOST_EVENTS}; kitepilot export writes them all.")
    listed = table(("Time", "Kind", "Event"), rows, "words") if rows else None
    return section("Events", listed, more if len(trace.events) > MOST_EVENTS else None)
