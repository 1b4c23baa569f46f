import datetime
import importlib.metadata
import multiprocessing
import os
import pickle
import re
import signal
import subprocess
import sys
import threading
from pathlib import Path

import matplotlib
import numpy as np
import pandas as pd
import polars as pl
import pytest

import gpsmooth

ROOT = Path(__file__).parents[2]
COMMAND = Path(sys.executable).with_name("gpsmooth")
X = np.arange(30.0)
Y = np.round(100 * (np.sin(X / 4) + 0.2 * np.cos(X * X)))
AT = [3.5, 40.0]


def mean(x, y, at=AT, **tables):
    return gpsmooth.fit(x, y, **tables).predict(at).mean.tolist()


@pytest.mark.parametrize(
    "kind",
    [list, tuple, np.int16, np.float32, pd.Series, pl.Series, pd.array]
    + [lambda v: v.astype(">f8"), lambda v: np.repeat(v, 2)[::2], lambda v: v[:, None], lambda v: v[::-1]],
)
def test_any_kind_of_array(kind):
    assert mean(kind(X), kind(Y)) == mean(X, Y)


def test_missing_values_are_skipped():
    gap, expected = X == 7, mean(np.delete(X, 7), np.delete(Y, 7))
    with_none = [None if missing else y for missing, y in zip(gap, Y, strict=True)]
    for y in [np.ma.array(Y, mask=gap), with_none, pd.Series(with_none, dtype="Int64"), pl.Series(with_none)]:
        assert mean(X, y) == expected


def test_dates():
    days = np.datetime64("2020-03-01") + np.arange(30)
    zoned = pd.Series(days).dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    expected = mean(X, Y, [3.5], kernel={"scale": 7})
    for x in [days, days.astype("datetime64[ns]"), days.tolist(), zoned, pl.Series(days)]:
        assert (
            mean(x, Y, [datetime.datetime(2020, 3, 4, 12)], kernel={"scale": datetime.timedelta(weeks=1)}) == expected
        )
    with pytest.raises(ValueError, match="date"):
        mean(days, Y)


def test_tables_columns_and_draws():
    wells = np.where(X % 2 == 0, "left", "right")
    kernel = {"all": {"type": "matern52"}, "own": {"type": "matern52", "scale": np.int64(9), "group": "well"}}
    columns = {"well": wells, "odd": X % 3}
    posterior = gpsmooth.fit(X, Y + 50 * (X % 3), 5, columns=columns, kernel=kernel, mean={"covariates": ["odd"]})
    assert posterior.summary["covariates"]["odd"]["mean"] == pytest.approx(50, abs=10)
    draws, curve = posterior.draw(AT, 2000), posterior.predict(AT)
    assert draws.shape == (2000, 2)
    assert draws.std(axis=0) == pytest.approx(curve.sd, rel=0.15)


def test_errors_are_the_commands():
    with pytest.raises(ValueError, match="`kernel.scael`: unknown key. Did you mean `scale`?"):
        gpsmooth.fit(X, Y, kernel={"scael": 1})
    for arguments, words in [((X, Y[1:]), "has 30 values"), ((X, Y, -1), "negative"), ((["a"], [1]), "at index 0")]:
        with pytest.raises(ValueError, match=words):
            gpsmooth.fit(*arguments)
    with pytest.raises(ValueError, match="sweep"):
        gpsmooth.fit(X, Y, sweep={"kernel.type": ["matern12"]})


def test_folders_are_the_same_as_the_commands(tmp_path):
    posterior = gpsmooth.fit(X, Y, np.full(30, 3))
    posterior.save(tmp_path / "ours")
    subprocess.run([COMMAND, "run", tmp_path / "ours/config.toml", "--out", tmp_path / "theirs"], check=True)
    for name in ["curve.csv", "draws.csv", "residuals.csv", "data.bin"]:
        assert (tmp_path / "ours" / name).read_bytes() == (tmp_path / "theirs" / name).read_bytes()
    gpsmooth.load(tmp_path / "theirs").save(tmp_path / "copy")
    for other in [gpsmooth.load(tmp_path / "copy"), pickle.loads(pickle.dumps(posterior))]:
        assert np.array_equal(other.draw(AT, 3), posterior.draw(AT, 3))
        assert np.array_equal(other.predict(AT).q975, posterior.predict(AT).q975)
        assert other.summary["hyperparameters"] == posterior.summary["hyperparameters"]


def test_run():
    assert gpsmooth.run(ROOT / "configs/smoothing.toml").predict(AT[0] / 10).joint_map.shape == (1,)
    lesson = gpsmooth.run(ROOT / "configs/mean-variance.toml", data={"value": -1})
    assert lesson.summary["joint_map"]["mu"] == pytest.approx(-0.9866, abs=1e-4)


def test_figures():
    matplotlib.use("agg")
    posterior = gpsmooth.fit(pd.Series(X, name="<script>"), Y)
    assert "&lt;svg" in posterior._repr_html_() and "script>" not in posterior._repr_html_()
    ax = posterior.plot()
    assert ax.get_xlabel() == "<script>" and np.allclose(ax.lines[-1].get_ydata()[0], posterior.predict(0).mean)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_stops_a_long_fit_which_has_released_the_gil():
    x = np.random.default_rng(0).random((1500, 4))
    # A process that was started in the background ignores the signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        gpsmooth.fit(x, x.sum(axis=1) % 1, inference={"method": "nuts"})
    assert mean(X, Y) == mean(X, Y, threads=1)


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_ctrl_c_stops_a_prediction_itself():
    x = np.random.default_rng(0).random((300, 3))
    # With one thread, the next call has to wait for whatever is still running. That would be many minutes.
    posterior = gpsmooth.fit(
        x,
        np.sin(5 * x).sum(axis=1) + 0.1 * np.cos(1e4 * x[:, 0]),
        kernel={"type": "matern", "isotropic": True, "nu": 2},
        threads=1,
    )
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        posterior.predict(np.zeros((4_000_000, 3)))
    assert posterior.predict(x[:1]).mean.shape == (1,)


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork")
def test_a_forked_child_can_fit():
    expected = mean(X, Y)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(mean, (X, Y)).get(60) == expected


def test_the_code_in_the_docs(tmp_path, monkeypatch):
    matplotlib.use("agg")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "configs").symlink_to(ROOT / "configs")
    names = {}
    for block in re.findall(r"```python\n(.*?)```", (ROOT / "docs/guides/python.md").read_text(), re.DOTALL):
        if "celerite2" not in block:
            exec(block, names)
    assert np.mean((names["low"] < names["truth"]) & (names["truth"] < names["high"])) > 0.85


def test_counts_with_an_exposure(tmp_path):
    random = np.random.default_rng(0)
    x, hours = np.linspace(0, 1, 80), random.uniform(5, 50, 80)
    counts = random.poisson(hours * np.exp(np.sin(6 * x)))
    posterior = gpsmooth.fit(x, counts, columns={"hours": hours}, likelihood="poisson", data={"exposure": "hours"})
    rate = posterior.predict(x).response_mean
    assert np.abs(np.log(rate) - np.sin(6 * x)).max() < 0.3
    posterior.save(tmp_path / "run")
    assert np.array_equal(gpsmooth.load(tmp_path / "run").predict(x).response_mean, rate)
    with pytest.raises(ValueError, match="at index 1: -1 is negative"):
        gpsmooth.fit([0, 1, 2], [1, -1, 2], likelihood="poisson")


def test_the_wheel_has_the_licences_of_what_it_links():
    (notices,) = (file for file in importlib.metadata.files("gpsmooth") if file.name == "LICENSES-THIRD-PARTY")
    assert all(crate in notices.read_text() for crate in ["faer", "calamine", "nuts-rs", "pyo3"])


def test_rivals_are_found_refused_and_saved(tmp_path):
    x = np.arange(80.0)
    y = np.sin(x / 12) + 3 * (x > 49.5) + 0.1 * np.random.default_rng(0).normal(size=80)
    posterior = gpsmooth.fit(x, y)
    (jump,) = posterior.summary["jumps"]
    assert 49 < jump["place"]["median"] < 50 and jump["size"]["mean"] == pytest.approx(3, abs=0.3)
    assert posterior.predict(AT).noise_sd == pytest.approx(0.1, rel=0.25)
    posterior.save(tmp_path / "run")
    assert gpsmooth.load(tmp_path / "run").predict(AT).mean == pytest.approx(posterior.predict(AT).mean)
    for rivals in (False, {"jumps": False}):
        assert gpsmooth.fit(x, y, rivals=rivals).summary["jumps"] == []
