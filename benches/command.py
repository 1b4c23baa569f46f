"""Runs the release build of gpsmooth on arrays, as a user would on a file."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
ROOT = Path(__file__).resolve().parent.parent
EXECUTABLE = ROOT / "target" / "release" / "gpsmooth"
SCRATCH = tempfile.TemporaryDirectory()
OUT = Path(SCRATCH.name) / "run"


@dataclass
class Run:
    summary: dict[str, Any]
    wall: float
    megabytes: float

    @property
    def computing(self) -> float:
        return float(self.summary["seconds"]["inference"] + self.summary["seconds"]["predict"])

    @property
    def per_likelihood(self) -> float:
        return float(self.summary["seconds"]["inference"] / self.summary["evaluations"])


def write_table(**columns: Array) -> str:
    path = Path(SCRATCH.name) / "data.csv"
    table = np.column_stack(list(columns.values()))
    np.savetxt(path, table, fmt="%.12g", delimiter=",", header=",".join(columns), comments="")
    return str(path)


def peak_megabytes(process: subprocess.Popen[bytes]) -> float:
    """Polls Linux's own high-water mark, since a child's rusage starts from its parent's size."""
    peak = float("nan")
    while process.poll() is None:
        try:
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = int(status.split("VmHWM:")[1].split()[0]) * 1024e-6
        except (OSError, IndexError):
            pass
        time.sleep(0.01)
    return peak


def run(*arguments: str, settings: Sequence[str] = (), memory: bool = False) -> Run:
    words = [os.fspath(EXECUTABLE), *arguments, "--out", str(OUT), "--quiet"]
    words += [word for setting in settings for word in ("--set", setting)]
    start = time.perf_counter()
    with subprocess.Popen(words, stderr=subprocess.PIPE) as process:
        megabytes = peak_megabytes(process) if memory else float("nan")
        _, messages = process.communicate()
    wall = time.perf_counter() - start
    if process.returncode:
        raise RuntimeError(messages.decode())
    return Run(json.loads((OUT / "summary.json").read_text()), wall, megabytes)


def fastest(repeats: int, *arguments: str, settings: Sequence[str] = (), memory: bool = False) -> Run:
    runs = (run(*arguments, settings=settings, memory=memory) for _ in range(repeats))
    return min(runs, key=lambda each: each.computing)


def curve() -> Any:
    """The last run's curve.csv, with its columns by name."""
    return np.genfromtxt(OUT / "curve.csv", delimiter=",", names=True)
