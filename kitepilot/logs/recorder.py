"""Writes a flight to an MCAP file."""

import math
import os
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import msgspec
from mcap.writer import Writer

from kitepilot.files.claims import claim, claim_numbered
from kitepilot.logs.clips import Clip, Clipper, History, compress
from kitepilot.logs.format import CHANNELS, FORMAT, HEADER_NAME, TOPICS, encode
from kitepilot.messages import ControlInputs, ControlOutputs, Estimate, Frame, Remarks, Sighting, Truth
from kitepilot.rig import Rig
from kitepilot.vision.lens import Lens
from kitepilot.vision.lens_file import lens_text

FLUSH_PERIOD_S = 0.5
CLIPS_PER_STEP = 8  # a fault's frames are compressed a few at a time, so that no step waits long


def new_log_path(folder: Path) -> Path:
    """An empty file, which no other flight has. Its `Recorder` is to be told that it is `claimed`."""
    return claim_numbered(folder / datetime.now().strftime("flight-%Y%m%d-%H%M%S.mcap"))


class Recorder:
    """Once it is open, nothing raises: a write that fails sets `failed`, and the log ends there."""

    def __init__(
        self,
        path: Path,
        rig: Rig,
        lens: Lens,
        *,
        claimed: bool = False,
        all_frames: bool = False,
        notes: dict[str, str] | None = None,
    ) -> None:
        self.path, self.failed = path, False
        self._all_frames = all_frames
        self._clipper, self._history = Clipper(all_frames), History()
        self._unwritten: deque[Clip] = deque()
        self._flushed_s = -math.inf
        header = {
            "format": str(FORMAT),
            "version": version("kitepilot"),
            "rig": encode(msgspec.structs.replace(rig, camera=rig.camera.without_secrets())).decode(),
            "lens": lens_text(lens),
            "notes": encode(notes or {}).decode(),
        }
        self._file = (path if claimed else claim(path, "Choose another name.")).open("wb")
        self._writer = Writer(self._file)
        self._writer.start()
        self._writer.add_metadata(HEADER_NAME, header)
        for kind, topic in TOPICS.items():
            schema = encode(_json_schema(kind))
            schema_id = self._writer.register_schema(f"kitepilot.{kind.__name__}", "jsonschema", schema)
            self._writer.register_channel(topic, "json", schema_id)
        self._writer.flush()  # type: ignore[no-untyped-call]

    def step(self, inputs: ControlInputs, outputs: ControlOutputs) -> None:
        self._write(inputs.t_s, inputs)
        self._write(inputs.t_s, outputs)
        if outputs.events and any(event.fault for event in outputs.events):
            self.keep_frames()
        if self._unwritten:
            self._write_clips(CLIPS_PER_STEP)
        if inputs.t_s - self._flushed_s >= FLUSH_PERIOD_S:
            self._flushed_s = inputs.t_s
            self._attempt(self._writer.flush)

    def frame(self, frame: Frame, sighting: Sighting, hint: Estimate | None) -> None:
        self.clip(self._clipper.clip(frame, sighting, hint))

    def clip(self, clip: Clip) -> None:
        """For a frame that was clipped in another process."""
        if self._all_frames:
            self._write(clip.t_s, compress(clip))
        else:
            self._history.add(clip)

    def truth(self, truth: Truth) -> None:
        self._write(truth.t_s, truth)

    def remarks(self, remarks: Remarks) -> None:
        self._write(remarks.t_s, remarks)

    def keep_frames(self) -> None:
        """Log the last ten seconds of frames, as a fault does."""
        self._unwritten.extend(self._history.take())

    def sync(self) -> None:
        """Put all that has been said so far on the disk itself, where a power cut cannot lose it."""
        self._write_clips(CLIPS_PER_STEP)
        self._attempt(self._writer.flush)
        self._attempt(lambda: os.fsync(self._file.fileno()))

    def close(self) -> None:
        if self._file.closed:
            return
        self._write_clips(len(self._unwritten))
        self._attempt(self._writer.finish)
        self._attempt(self._file.flush)
        with suppress(OSError):
            self._file.close()

    def _write_clips(self, most: int) -> None:
        for _ in range(min(most, len(self._unwritten))):
            clip = self._unwritten.popleft()
            self._write(clip.t_s, compress(clip))

    def _write(self, t_s: float, message: object) -> None:
        t_ns = max(0, round(t_s * 1e9))
        self._attempt(lambda: self._writer.add_message(CHANNELS[type(message)], t_ns, encode(message), t_ns))

    def _attempt(self, write: Callable[[], object]) -> None:
        if not self.failed:
            try:
                write()
            except OSError:
                self.failed = True


def _json_schema(kind: type) -> dict[str, object]:
    """With the message's own fields at the top, where log viewers look for them."""
    definitions = msgspec.json.schema(kind)["$defs"]
    return {**definitions.pop(kind.__name__), "$defs": definitions}
