"""How far each approximation is from NUTS. It takes pairs of a likelihood and a table that ends with y."""

import sys
from pathlib import Path

import numpy as np

import command


def distance(name: str, arguments: list[str], settings: list[str], method: str) -> None:
    runs, curves = [], []
    for own in (method, "nuts"):
        runs.append(command.run("fit", *arguments, settings=[*settings, f"inference.method={own}"]))
        curves.append(command.curve())
    (found, exact), (ours, theirs) = curves, (run.summary["hyperparameters"] for run in runs)
    mean, spread = np.abs(found["mean"] - exact["mean"]) / exact["sd"], np.abs(found["sd"] / exact["sd"] - 1)
    medians = [2 * abs(ours[key]["median"] - own["median"]) / (own["q84"] - own["q16"]) for key, own in theirs.items()]
    widths = [abs((ours[key]["q84"] - ours[key]["q16"]) / (own["q84"] - own["q16"]) - 1) for key, own in theirs.items()]
    print(
        f"| {name} | {method} | {mean.mean():.3f} / {mean.max():.3f} | {spread.mean():.1%} / {spread.max():.1%} "
        f"| {max(medians):.2f} | {max(widths):.0%} | {runs[0].wall:.2g} s | {runs[1].wall:.0f} s |",
        flush=True,
    )


print("| data | method | mean | spread | medians | widths | time | NUTS |\n|---|---|--:|--:|--:|--:|--:|--:|")
for likelihood, file in zip(sys.argv[1::2], sys.argv[2::2], strict=True):
    count = len(Path(file).read_text().splitlines()[0].split(","))
    columns = [word for column in range(1, count) for word in ("--x", str(column))]
    distance(Path(file).name, [file, *columns, "--y", str(count), "--likelihood", likelihood], [], "auto")
coal = [str(command.ROOT / "configs" / "data" / "coal.csv"), "--likelihood", "poisson", "--kernel", "matern32"]
distance("coal, on a field", coal, ["field.grid={range=[1851,1962],points=112}"], "mgvi")
