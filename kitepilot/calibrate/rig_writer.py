"""Changing a rig file, or any calibration, so that nothing is ever lost."""

import os
import shutil
import tempfile
from collections.abc import Mapping
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import tomlkit
from msgspec.structs import replace

from kitepilot.errors import InputError
from kitepilot.files.claims import claim_first
from kitepilot.files.text import plain_name, read_text
from kitepilot.files.toml import LIMIT_MB, convert
from kitepilot.rig import Rig, load_rig

Changes = Mapping[str, Any]  # by dotted key, such as "camera.delay_s"
DECIMALS = 5


def update_rig(path: Path, changes: Changes) -> Path | None:
    """Keeps comments and layout, and returns the backup. A result that would not load changes nothing."""
    text = _changed_text(path, changes)
    _parsed(text, path)
    return replace_file(path, text.encode())


def changed_rig(path: Path, changes: Changes) -> Rig:
    """As `load_rig` would give it after `update_rig`."""
    rig = _parsed(_changed_text(path, changes), path)
    lens = rig.camera.calibration and str((path.parent / rig.camera.calibration).resolve())
    return replace(rig, camera=replace(rig.camera, calibration=lens))


def _changed_text(path: Path, changes: Changes) -> str:
    load_rig(path)
    document = tomlkit.parse(read_text(path, LIMIT_MB))
    for dotted, value in changes.items():
        *tables, key = dotted.split(".")
        table: Any = document
        for name in tables:
            table = table.setdefault(_as_typed(table, name), {})
        table[_as_typed(table, key)] = _plain(value)
    return tomlkit.dumps(document)


def _parsed(text: str, path: Path) -> Rig:
    try:
        return convert(tomlkit.parse(text).unwrap(), Rig, f"with the new values, {path}")
    except InputError as error:
        raise InputError(f"{error} The file is unchanged.") from error


def replace_file(path: Path, content: bytes) -> Path | None:
    """All or nothing. What was there is kept as NAME.1.bak, NAME.2.bak and so on."""
    path, backup = path.resolve(), None
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=".kitepilot-") as folder:
        draft = Path(folder) / path.name
        with draft.open("wb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            backups = (path.with_name(f"{path.name}.{number}.bak") for number in count(1))
            backup = claim_first(backups)
            assert backup
            shutil.copy2(path, backup)
            shutil.copymode(path, draft)
        draft.replace(path)
    return backup


def _as_typed(table: Mapping[str, Any], name: str) -> str:
    """Rig files may spell keys in any case, and a second spelling would be a duplicate."""
    return next((key for key in table if plain_name(key) == name), name)


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        inline = tomlkit.inline_table()
        inline.update({key: _plain(item) for key, item in value.items()})
        return inline
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    return round(float(value), DECIMALS) + 0.0 if isinstance(value, float | np.floating) else value
