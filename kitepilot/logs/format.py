"""What a flight log holds: its header and its table of topics."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import msgspec
import msgspec.inspect
from msgspec import Struct

from kitepilot.messages import ControlInputs, ControlOutputs, Estimate, Remarks, Sighting, Truth

Message = TypeVar("Message")

FORMAT = 1
HEADER_NAME = "kitepilot"  # of the MCAP metadata record with the format, rig, lens and notes


class Picture(Struct, frozen=True):
    """What was kept of one frame, with what vision was told and what it made of it."""

    t_s: float  # as the camera stamped it
    sighting: Sighting
    hint: Estimate | None = None
    whole_jpeg: bytes = b""
    window_png: bytes = b""
    corner_px: tuple[int, int] = (0, 0)  # the window's left and top


# A channel's id is its place here, from 1. Add at the end only, or older logs stop opening.
TOPICS: dict[type, str] = {
    ControlInputs: "/control/inputs",
    ControlOutputs: "/control/outputs",
    Truth: "/truth",
    Picture: "/camera/pictures",
    Remarks: "/mission/remarks",
}
CHANNELS = {kind: channel for channel, kind in enumerate(TOPICS, start=1)}


def _from_numpy(value: Any) -> Any:
    return value.tolist()


encode = msgspec.json.Encoder(enc_hook=_from_numpy).encode


def decoder(kind: type[Message]) -> Callable[[memoryview], Message]:
    """JSON writes NaN as null. The log of a flight that went so wrong is the one that must open."""
    decode_typed = msgspec.json.Decoder(kind).decode

    def decode(data: memoryview) -> Message:
        try:
            return decode_typed(data)
        except msgspec.ValidationError:
            return msgspec.convert(
                _with_nan(msgspec.json.decode(data), msgspec.inspect.type_info(kind)), kind
            )

    return decode


def _with_nan(value: Any, kind: msgspec.inspect.Type) -> Any:
    match kind:
        case msgspec.inspect.FloatType() if value is None:
            return math.nan
        case msgspec.inspect.UnionType() if value is not None:
            return _with_nan(value, kind.types[0])
        case msgspec.inspect.StructType():
            return {f.name: _with_nan(value[f.name], f.type) for f in kind.fields if f.name in value}
        case msgspec.inspect.VarTupleType() | msgspec.inspect.ListType():
            return [_with_nan(item, kind.item_type) for item in value]
        case msgspec.inspect.NamedTupleType() | msgspec.inspect.TupleType():
            return [math.nan if item is None else item for item in value]
    return value
