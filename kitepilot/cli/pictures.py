"""Saves a command's picture without replacing a file."""

from pathlib import Path
from typing import TYPE_CHECKING

from kitepilot.errors import InputError
from kitepilot.files.claims import claim_numbered, unless_empty

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_SUFFIXES = (".png", ".svg", ".pdf")
OUT_HELP = "the picture (.png, .svg or .pdf); a number is added if the name is taken"


def save_picture(figure: "Figure", path: Path) -> Path:
    if path.suffix.lower() not in _SUFFIXES:
        raise InputError(f"--out {path}: not a picture's name. End it in {', '.join(_SUFFIXES)}.")
    with unless_empty(claim_numbered(path)) as free:
        figure.savefig(free, dpi=100)
    return free
