"""A column means the same from Python as from a file, in a fit and in its points."""

import decimal
import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

import gpsmooth

COMMAND = Path(sys.executable).with_name("gpsmooth")
X = np.arange(30.0)
Y = np.round(np.sin(X / 4) + 0.1 * np.cos(X * X), 3)
DOSE = X * 7 % 5 * 1.5
WELLS = np.where(X % 2 == 0, "left", "right")
GROUPED = {"all": {"type": "matern52"}, "own": {"type": "matern52", "scale": 99, "amplitude": 1, "group": "well"}}


def command(*words):
    return subprocess.run([COMMAND, *map(str, words)], check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize(
    "kind",
    [str, lambda value: decimal.Decimal(str(value)), lambda value: f" {value} "],
    ids=["text", "decimal", "padded"],
)
@pytest.mark.parametrize("container", [list, np.array, lambda cells: pd.Series(cells, dtype=object), pl.Series])
def test_a_covariate_of_any_type_is_its_numbers(kind, container):
    def coefficient(dose):
        settings = {"kernel": "matern52", "mean": {"covariates": ["dose"]}}
        return gpsmooth.fit(X, Y + 2 * DOSE, columns={"dose": dose}, **settings).summary["covariates"]["dose"]["mean"]

    assert coefficient(container([kind(value) for value in DOSE.tolist()])) == coefficient(DOSE)
    assert coefficient(DOSE) == pytest.approx(2, abs=0.02)


def test_a_covariate_of_words_is_refused():
    with pytest.raises(ValueError, match="`well`, at index 0"):
        gpsmooth.fit(X, Y, columns={"well": WELLS}, mean={"covariates": ["well"]})


@pytest.mark.parametrize(
    ("x", "y", "likelihood"),
    [
        (pd.date_range("2020-01-01", periods=30, freq="7h", tz="Asia/Tokyo"), Y, "gaussian"),
        (pd.date_range("2020-01-01", periods=30, freq="100ns"), Y, "gaussian"),
        (pd.to_timedelta(X * 95, unit="min"), Y, "gaussian"),
        ([f"{day + 1:02}/03/2020" for day in range(30)], [*map(str, Y[1:]), "NA"], "gaussian"),
        (X, np.where(0.1 * np.cos(X) < Y, "yes", "No"), "bernoulli"),
    ],
    ids=["zoned", "nanoseconds", "elapsed", "text", "words"],
)
def test_python_and_the_command_agree(x, y, likelihood, tmp_path):
    frame = pd.DataFrame({"t": x, "y": y})
    frame.to_csv(tmp_path / "data.csv", index=False)
    command("fit", tmp_path / "data.csv", "--likelihood", likelihood, "--kernel", "matern52", "--out", tmp_path / "out")
    theirs = pd.read_csv(io.StringIO(command("predict", tmp_path / "out", tmp_path / "data.csv")))
    ours = gpsmooth.fit(frame.t, frame.y, likelihood=likelihood, kernel="matern52")
    assert theirs.iloc[:, 0].nunique() == 30
    for posterior in (ours, gpsmooth.load(tmp_path / "out")):
        assert posterior.predict(frame).mean == pytest.approx(theirs["mean"].to_numpy(), abs=1e-9)


def test_points_have_their_own_covariates_and_groups():
    y = Y + 2 * DOSE + (WELLS == "left")
    posterior = gpsmooth.fit(X, y, columns={"well": WELLS, "dose": DOSE}, kernel=GROUPED, mean={"covariates": ["dose"]})
    points = pd.DataFrame({"dose": [0, 1, 1], "well": ["right", "right", "left"], "x": 5.0})
    assert np.diff(posterior.predict(points).mean) == pytest.approx([2, 1], abs=0.15)
    assert np.diff(posterior.draw(points, 200).mean(axis=0)) == pytest.approx([2, 1], abs=0.15)
    alone = posterior.predict([5], columns={"dose": 1, "well": "left"})
    assert alone.mean[0] == pytest.approx(posterior.predict(points).mean[2])
    with pytest.warns(gpsmooth.FitWarning, match="no `well` called `middle`"):
        posterior.predict([5], columns={"well": "middle"})


def test_a_frame_of_points_is_matched_by_name():
    posterior = gpsmooth.fit(pd.DataFrame({"lon": X, "lat": DOSE}), Y, kernel="matern52")
    assert posterior.predict(pd.DataFrame({"Lat": [1], "Lon": [9]})).mean == posterior.predict([[9, 1]]).mean
    with pytest.raises(ValueError, match="no column `lon`"):
        posterior.predict(pd.DataFrame({"north": [1], "east": [9]}))


def test_huge_group_numbers_stay_apart():
    def evidence(wells):
        return gpsmooth.fit(X, Y + (X % 2), columns={"well": wells}, kernel=GROUPED).summary["log_evidence"]

    assert evidence(2**53 + X.astype(np.int64) % 2) == evidence(WELLS)


def test_the_saved_config_repeats_a_fit_of_columns_named_by_numbers(tmp_path):
    frame = pd.DataFrame(np.column_stack([X, DOSE, Y]))
    posterior = gpsmooth.fit(frame[[0, 1]], frame[2], columns={"well": WELLS}, kernel=GROUPED)
    posterior.save(tmp_path / "run")
    again = gpsmooth.run(tmp_path / "run/config.toml")
    assert again.summary["hyperparameters"] == posterior.summary["hyperparameters"]


def test_warnings_are_shown():
    with pytest.warns(gpsmooth.FitWarning) as caught:
        posterior = gpsmooth.fit(X, np.where(X == 3, np.nan, Y + 9 * (X == 15)))
    assert [str(warning.message) for warning in caught] == posterior.summary["warnings"]
    assert "missing value" in str(caught[0].message) and caught[0].filename == __file__


def test_draws_of_two_fits_are_independent():
    a, b = (gpsmooth.fit(X, Y + 0.1 * np.sin(shift * X * X), kernel="matern52") for shift in (2, 3))
    expected = np.hypot(a.predict([9]).sd, b.predict([9]).sd)
    assert (a.draw([9], 2000) - b.draw([9], 2000)).std() == pytest.approx(expected, rel=0.06)


@pytest.mark.parametrize("wells", [X % 2 == 0, X % 2 + 1, (X % 2 / 10 + 0.1).astype(np.float32)])
def test_groups_are_the_same_in_a_frame_and_in_its_file(wells, tmp_path):
    frame = pd.DataFrame({"x": X, "well": wells})
    posterior = gpsmooth.fit(X, Y + X % 2, columns={"well": wells}, kernel=GROUPED)
    posterior.save(tmp_path / "run")
    frame.to_csv(tmp_path / "points.csv", index=False)
    theirs = pd.read_csv(io.StringIO(command("predict", tmp_path / "run", tmp_path / "points.csv")))
    assert posterior.predict(frame).mean == pytest.approx(theirs["mean"].to_numpy())


def test_points_without_the_data_s_time_zone_are_remarked_on():
    times = pd.date_range("2020-01-01", periods=30, freq="7h")
    with pytest.warns(gpsmooth.FitWarning, match="taken as UTC"):
        gpsmooth.fit(times.tz_localize("Asia/Tokyo"), Y).predict(times)
