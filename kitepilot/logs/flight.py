"""Reads a flight log, whole or cut short."""

import gc
import struct
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import msgspec
from mcap.exceptions import McapError
from mcap.opcode import Opcode
from mcap.records import Chunk, McapRecord, Metadata
from mcap.stream_reader import StreamReader, get_chunk_data_stream
from zstandard import ZstdError

from kitepilot.errors import InputError
from kitepilot.logs.clips import restore
from kitepilot.logs.format import CHANNELS, FORMAT, HEADER_NAME, Message, Picture, decoder
from kitepilot.messages import (
    ControlInputs,
    ControlOutputs,
    Estimate,
    Event,
    Frame,
    Remarks,
    Sighting,
    Track,
    Truth,
)
from kitepilot.rig import Rig
from kitepilot.vision.lens import Lens
from kitepilot.vision.lens_file import parse_lens

MAX_RECORD_BYTES = 64_000_000  # far more than one chunk with the largest frame in it
_RECORD_START = struct.Struct("<BQH")  # opcode, length and, if it is a message, its channel
_LENGTH_END, _MESSAGE_DATA_START = 9, 31


class LoggedFrame(NamedTuple):
    frame: Frame
    sighting: Sighting
    hint: Estimate | None


class Flight:
    """The lists are read on first use. `steps`, `frames` and `stream` need only constant memory."""

    def __init__(self, path: Path, header: dict[str, str]) -> None:
        self.path, self._lens_text = path, header["lens"]
        self.version = header["version"]
        self.rig = msgspec.json.decode(header["rig"], type=Rig)
        self.notes = msgspec.json.decode(header["notes"], type=dict[str, str])

    @cached_property
    def lens(self) -> Lens:
        return parse_lens(self._lens_text, str(self.path))

    @cached_property
    def inputs(self) -> list[ControlInputs]:
        """One for each of `outputs`."""
        return _collect(inputs for inputs, _ in self._pairs(msgspec.Raw))

    @cached_property
    def outputs(self) -> list[ControlOutputs]:
        return _collect(self.stream(ControlOutputs))

    @cached_property
    def truths(self) -> list[Truth]:
        """Empty unless the flight was simulated."""
        return _collect(self.stream(Truth))

    @cached_property
    def events(self) -> list[Event]:
        return [event for outputs in self.outputs for event in outputs.events]

    @cached_property
    def tracks(self) -> list[Track]:
        """Those that the autopilot agreed to fly, in order."""
        accepted = {answer.id for outputs in self.outputs for answer in outputs.answers if not answer.refusal}
        commands = (command for inputs in self.inputs for command in inputs.commands)
        return [command.track for command in commands if command.track and command.id in accepted]

    @cached_property
    def remarks(self) -> Remarks:
        """The mission's last word. It is blank if there was none."""
        return [Remarks(), *self.stream(Remarks)][-1]

    def steps(self) -> Iterator[tuple[ControlInputs, ControlOutputs]]:
        return self._pairs(ControlOutputs)

    def frames(self) -> Iterator[LoggedFrame]:
        sky = None
        for picture in self.stream(Picture):
            image, sky = restore(picture, sky)
            if image is not None:
                yield LoggedFrame(Frame(picture.t_s, image), picture.sighting, picture.hint)

    def stream(self, kind: type[Message]) -> Iterator[Message]:
        decode, wanted = decoder(kind), CHANNELS[kind]
        return (decode(data) for channel, data in _raw_messages(self.path) if channel == wanted)

    def _pairs(self, outputs_kind: type[Message]) -> Iterator[tuple[ControlInputs, Message]]:
        """A log may end between a step's inputs and its outputs."""
        decode_inputs, decode_outputs = decoder(ControlInputs), decoder(outputs_kind)
        inputs_channel, outputs_channel = CHANNELS[ControlInputs], CHANNELS[ControlOutputs]
        inputs = memoryview(b"")
        for channel, data in _raw_messages(self.path):
            if channel == inputs_channel:
                inputs = data
            elif channel == outputs_channel:
                yield decode_inputs(inputs), decode_outputs(data)


def read_flight(path: Path) -> Flight:
    records = (record for record in _records(path) if isinstance(record, Metadata | Chunk))
    header = next(records, None)
    if not isinstance(header, Metadata) or header.name != HEADER_NAME:
        raise InputError(
            f"{path} is not a flight log, or ends inside its header. Give a .mcap file that a flight wrote."
        )
    try:
        if int(header.metadata["format"]) > FORMAT:
            raise InputError(f"{path} is from a later release. Upgrade kitepilot to read it.")
        return Flight(path, header.metadata)
    except (KeyError, ValueError) as error:
        raise InputError(
            f"{path}: cannot read its header ({error}). Use the release that wrote it."
        ) from error


def _collect(messages: Iterator[Message]) -> list[Message]:
    """Messages hold no cycles, and looking for them would take longer than the decoding."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        return list(messages)
    finally:
        if was_enabled:
            gc.enable()


def _records(path: Path) -> Iterator[McapRecord]:
    """Up to the end, or to where the file was cut."""
    with path.open("rb") as file:
        try:
            yield from StreamReader(file, emit_chunks=True, record_size_limit=MAX_RECORD_BYTES).records
        except (McapError, struct.error, ValueError, OverflowError, MemoryError):
            return


def _raw_messages(path: Path) -> Iterator[tuple[int, memoryview]]:
    """Walks each chunk here, since the library's object for each message costs five times as much."""
    for record in _records(path):
        if not isinstance(record, Chunk):
            continue
        try:
            stream, size = get_chunk_data_stream(record, validate_crc=True)
        except (ZstdError, ValueError, McapError):
            return
        data, start = memoryview(stream.read(size)), 0
        while start < size:
            opcode, length, channel = _RECORD_START.unpack_from(data, start)
            end = start + _LENGTH_END + length
            if opcode == Opcode.MESSAGE:
                yield channel, data[start + _MESSAGE_DATA_START : end]
            start = end
