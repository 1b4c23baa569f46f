"""What the Python package adds to the same fit in Rust."""

import json
import os
import subprocess
import sys
import time
import timeit
import warnings
from functools import partial

import numpy as np

import command
from peers.timing import compare, duration, note


def overhead() -> None:
    subprocess.run([sys.executable, "-m", "pip", "install", "--quiet", os.fspath(command.ROOT)], check=True)
    subprocess.run(
        ["cargo", "bench", "--bench", "parts", "--", "^fit/"], cwd=command.ROOT, check=True, capture_output=True
    )
    import gpsmooth

    warnings.simplefilter("ignore", gpsmooth.FitWarning)
    for count in [30, 1000, 1_000_000]:
        estimates = json.loads((command.ROOT / f"target/criterion/fit_{count}/new/estimates.json").read_text())
        x = np.arange(count) / 10
        fit = partial(gpsmooth.fit, x, np.sin(x) + 0.3 * np.sin(100 * x * x), kernel="matern32")
        repeats = 300 if count < 1e6 else 9
        ours, checked = (
            float(np.median(timeit.repeat(partial(fit, check=check), number=1, repeat=repeats)))
            for check in (False, True)
        )
        compare(
            f"a fit from Python, n = {count:,}",
            ours,
            {"the same from Rust": estimates["median"]["point_estimate"] * 1e-9},
        )
        note("the same with its residuals checked", duration(checked))
    script = "import numpy, time; start = time.perf_counter(); import gpsmooth; print(time.perf_counter() - start)"
    time.sleep(0.5)
    note(
        "importing it after NumPy",
        duration(min(float(subprocess.check_output([sys.executable, "-c", script])) for _ in range(5))),
    )
