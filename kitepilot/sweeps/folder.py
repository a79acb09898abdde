"""A sweep's folder: each result is kept as it comes, and only beside results of the same settings."""

import hashlib
import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

import msgspec
import tomlkit

import kitepilot
from kitepilot.errors import InputError
from kitepilot.files.claims import claim
from kitepilot.rig import Rig
from kitepilot.routines.load import load_routine
from kitepilot.sweeps.plan import Plan, Run
from kitepilot.sweeps.trial import Result

FORMAT = 1


def fingerprints(rig: Rig, plan: Plan) -> dict[str, str]:
    """Of all that decides a result, but not of the number of runs."""
    named = {rig.camera.calibration}.union(
        *((run.scenario.wind.recording, run.scenario.scenery.sky_photo) for run in plan.runs)
    )
    tracks = (load_routine(name, rig).track() for name in plan.routines)
    return {
        "format": str(FORMAT),
        "seed": str(plan.seed),
        "sweep file": _digest([msgspec.json.encode(plan.table)]),
        "rig": _digest([msgspec.json.encode(rig)]),
        "routines": _digest(repr(track).encode() for track in tracks),
        "kitepilot": _source_digest(),
    } | {name: _digest([Path(name).read_bytes()]) for name in sorted(named - {""})}


@cache
def _source_digest() -> str:
    """Once, as a process goes on running the code that it started with."""
    return _digest(map(Path.read_bytes, sorted(Path(kitepilot.__file__).parent.rglob("*.py"))))


def _digest(parts: Iterable[bytes]) -> str:
    return hashlib.sha256(b"\0".join(parts)).hexdigest()


class Folder:
    def __init__(self, path: Path, settings: dict[str, str]) -> None:
        self.path, record = path.resolve(), path / "settings.json"
        kept: dict[str, str] = {}
        if record.exists():
            try:
                kept = msgspec.json.decode(record.read_bytes(), type=dict[str, str])
            except msgspec.DecodeError as error:
                raise InputError(f"{record} is not a sweep's record. Choose another --out.") from error
            if changed := [name for name, value in settings.items() if kept.get(name, value) != value]:
                raise InputError(
                    f"{path} holds results of other settings ({', '.join(changed)} changed). "
                    "Choose another --out, or remove it."
                )
        if not kept and path.is_dir() and any(path.iterdir()):
            raise InputError(f"{path} holds other files. Give --out a new or empty folder.")
        if not kept:
            claim(record, "Another sweep has just started there; choose another --out.")
        _write_whole(record, msgspec.json.encode(kept | settings))

    def scenario_path(self, run: Run) -> Path:
        return self.path / f"run-{run.number:04}.toml"

    def result(self, run: Run) -> Result | None:
        """None if the flight is still to be flown."""
        try:
            return msgspec.json.decode(self.scenario_path(run).with_suffix(".json").read_bytes(), type=Result)
        except (FileNotFoundError, msgspec.DecodeError):
            return None

    def keep(self, run: Run, result: Result) -> None:
        _write_whole(self.scenario_path(run), tomlkit.dumps(run.table).encode())
        _write_whole(self.scenario_path(run).with_suffix(".json"), msgspec.json.encode(result))


def _write_whole(path: Path, data: bytes) -> None:
    draft = path.with_suffix(f".{os.getpid()}.part")  # the same sweep may be running twice
    draft.write_bytes(data)
    draft.replace(path)
