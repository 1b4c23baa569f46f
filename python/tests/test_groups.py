import os
import signal

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client, LocalCluster
from distributed.diagnostics.plugin import WorkerPlugin

import gpsmooth


def frame(groups):
    random = np.random.default_rng(0)
    star, time = random.permutation(np.repeat(np.arange(groups), 60)), random.random(60 * groups)
    flux = np.sin(9 * time + star) + 0.1 * random.normal(size=len(star))
    return pd.DataFrame({"star": [*star, groups], "time": [*time, 0], "flux": [*flux, 0]})


def test_a_group_equals_its_own_fit_and_a_bad_one_has_its_reason():
    data = frame(3)
    table = gpsmooth.fit_groups(data, by="star", kernel="matern32")
    alone = gpsmooth.fit(data.time[data.star == 1], data.flux[data.star == 1], kernel="matern32").summary
    assert table["kernel.scale.median"][1] == alone["hyperparameters"]["kernel.scale"]["median"]
    assert list(table.star) == [0, 1, 2, 3] and "only one row" in table.error[3]
    with pytest.raises(ValueError, match="Did you mean `matern32`"):
        gpsmooth.fit_groups(data, by="star", kernel="materm32")


class DieOnce(WorkerPlugin):
    """Kills the first worker to finish fitting a partition, before it can hand the result on."""

    def __init__(self, marker):
        self.marker = marker

    def transition(self, key, start, finish, **_):
        if finish == "memory" and str(key).startswith("_rows") and not self.marker.exists():
            self.marker.touch()
            os.kill(os.getpid(), signal.SIGKILL)


def test_dask_gives_the_same_table_when_a_worker_dies(tmp_path):
    data, marker = frame(60), tmp_path / "died"
    cluster = LocalCluster(n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1")
    with cluster, Client(cluster) as client:
        client.register_plugin(DieOnce(marker))
        table = gpsmooth.fit_groups(dd.from_pandas(data, npartitions=8), by="star", kernel="matern32")
    assert marker.exists()
    pd.testing.assert_frame_equal(table, gpsmooth.fit_groups(data, by="star", kernel="matern32"), check_exact=True)


@pytest.mark.parametrize("ids", [[2**53 + 1, 2**53], pd.array([2**53 + 1, 2**53], dtype="Int64"), ["b", "a"]])
def test_keys_are_kept_whole_even_under_the_name_of_a_result(ids):
    data = frame(2).iloc[:-1]
    data = data.assign(star=pd.Series(ids).take(data.star).array).rename(columns={"star": "n", "time": 0, "flux": 1})
    table = gpsmooth.fit_groups(data, by="n", x=0, y=1, kernel="matern32")
    assert list(table["n (input)"]) == [ids[1], ids[0]] and list(table.n) == [60, 60]


def test_dask_reads_a_covariate_of_objects_as_numbers():
    data = frame(2).iloc[:-1].assign(dose=lambda rows: np.arange(len(rows)) % 7 * 1.5)
    data = data.assign(flux=data.flux + 2 * data.dose, dose=data.dose.astype(object))
    settings = {"by": "star", "columns": ["dose"], "kernel": "matern32", "mean": {"covariates": ["dose"]}}
    table = gpsmooth.fit_groups(dd.from_pandas(data, npartitions=2), **settings)
    assert list(table["covariates.dose.mean"]) == pytest.approx([2, 2], abs=0.02)


def test_the_notes_of_groups_are_shown():
    with pytest.warns(gpsmooth.FitWarning, match="1 of 3 groups have something in `error`. The first, 2"):
        gpsmooth.fit_groups(frame(2), by="star", kernel="matern32")
