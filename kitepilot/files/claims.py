"""Takes an output's name by creating the file empty, so that two runs at once cannot both have it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, count
from pathlib import Path

from kitepilot.errors import InputError


def claim_first(names: Iterable[Path]) -> Path | None:
    for name in names:
        name.parent.mkdir(parents=True, exist_ok=True)
        with suppress(FileExistsError):
            name.touch(exist_ok=False)
            return name
    return None


def claim(path: Path, cure: str) -> Path:
    if not claim_first([path]):
        raise InputError(f"{path} exists, and is never overwritten. {cure}")
    return path


def claim_numbered(path: Path) -> Path:
    """`path`, or else the first that is free of NAME-2, NAME-3 and so on."""
    claimed = claim_first(chain([path], (path.with_stem(f"{path.stem}-{number}") for number in count(2))))
    assert claimed
    return claimed


@contextmanager
def unless_empty(claimed: Path) -> Iterator[Path]:
    """Gives the name up again if nothing was written."""
    try:
        yield claimed
    finally:
        with suppress(FileNotFoundError):
            if claimed.is_file() and not claimed.stat().st_size:
                claimed.unlink()
