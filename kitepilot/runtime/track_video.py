"""Vision alone on recorded frames, into a table and an annotated film."""

import csv
import math
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Protocol

import cv2

from kitepilot.errors import InputError
from kitepilot.files.claims import claim, unless_empty
from kitepilot.messages import Frame
from kitepilot.rig import Rig
from kitepilot.vision.lens import Lens
from kitepilot.vision.overlay import draw_caption, draw_outline, draw_sighting
from kitepilot.vision.patch import PatchFinder
from kitepilot.vision.tracker import Vision

Row = dict[str, float]


class Tracker(Protocol):
    columns: tuple[str, ...]

    def annotate(self, frame: Frame) -> Row:
        """Draws on the frame. The row is empty if the kite is not seen."""


class PoseTracker:
    columns: tuple[str, ...] = (
        *("column_px", "row_px", "azimuth_deg", "elevation_deg", "roll_deg"),
        *("azimuth_sigma_deg", "elevation_sigma_deg", "roll_sigma_deg"),
    )

    def __init__(self, rig: Rig, lens: Lens) -> None:
        self._vision = Vision(rig, lens)

    def annotate(self, frame: Frame) -> Row:
        sighting = self._vision.step(frame, None)
        draw_sighting(frame.image, sighting)
        if sighting.pose is None:
            return {}
        angles_deg = map(math.degrees, (*sighting.pose, *sighting.deviation))
        return dict(zip(self.columns, (*sighting.outline_px[0], *angles_deg), strict=True))


class PatchTracker:
    columns: tuple[str, ...] = ("column_px", "row_px", "axis_deg")

    def __init__(self, colors: Sequence[str], span_px: float | None) -> None:
        self._finder = PatchFinder(colors, span_px)

    def annotate(self, frame: Frame) -> Row:
        if (patch := self._finder.find(frame.image)) is None:
            draw_caption(frame.image, "not seen", seen=False)
            return {}
        row, caption = (
            {"column_px": patch.column, "row_px": patch.row},
            f"at {patch.column:.0f}, {patch.row:.0f}",
        )
        if patch.axis is not None:
            row["axis_deg"] = math.degrees(patch.axis)
            caption += f"  axis {row['axis_deg']:+.0f}"
        draw_outline(frame.image, patch.outline_px)
        draw_caption(frame.image, caption, seen=True)
        return row


def track_frames(
    frames: Iterable[tuple[str, Frame]], tracker: Tracker, table: Path, film: Path, frames_per_s: float
) -> tuple[int, int]:
    """Returns in how many frames the kite was seen, and how many there were."""
    seen = count = 0
    with ExitStack() as files:
        for name, frame in frames:
            try:
                row = tracker.annotate(frame)
            except InputError as error:
                raise InputError(f"{name or f'frame {count}'}: {error}") from None
            if not count:  # only now, so that footage which does not suit the rig leaves nothing behind
                for path in (table, film):
                    files.enter_context(
                        unless_empty(claim(path, "Remove it, or name another folder with --out."))
                    )
                file = files.enter_context(table.open("w", encoding="utf-8-sig", newline=""))
                rows = csv.DictWriter(file, ("frame", "t_s", "seen", *tracker.columns, "picture"))
                rows.writeheader()
                size = frame.image.shape[1::-1]
                writer = open_film(film, size, frames_per_s)
                files.callback(writer.release)
            numbers = {key: f"{value:.4f}" for key, value in {"t_s": frame.t_s, **row}.items()}
            # The leading ./ keeps a spreadsheet from taking a name for a formula.
            rows.writerow(
                {"frame": count, "seen": int(bool(row)), "picture": name and f"./{name}", **numbers}
            )
            writer.write(cv2.resize(frame.image, size))
            seen, count = seen + bool(row), count + 1
    return seen, count


def open_film(path: Path, size: tuple[int, ...], frames_per_s: float) -> cv2.VideoWriter:
    """Motion JPEG, which still plays if it is cut short."""
    writer = cv2.VideoWriter(str(path.resolve()), cv2.VideoWriter.fourcc(*"MJPG"), frames_per_s, size)
    if not writer.isOpened():
        raise InputError(f"{path} cannot be written. Choose another --out.")
    return writer
