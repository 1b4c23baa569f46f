"""gpsmooth as a scikit-learn regressor."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

import gpsmooth
from gpsmooth import _convert


class GPSmoother(RegressorMixin, BaseEstimator):  # type: ignore[misc]
    """Gaussian-process regression that integrates over its hyperparameters.

    kernel: a type, a list of types or a `[kernel]` table. None is the default model.
    config: any other tables of a config, such as `{"likelihood": {"noise": 0.1}}`.

    After `fit`, `posterior_` holds the `gpsmooth.Posterior`.
    """

    def __init__(self, kernel: Any = None, config: dict[str, Any] | None = None) -> None:
        self.kernel = kernel
        self.config = config

    def fit(self, X: Any, y: Any) -> "GPSmoother":
        """Infers the posterior. Features that never vary say nothing, and are left out."""
        X, y = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        varies = np.ptp(X, axis=0) > 0
        self.used_features_ = np.flatnonzero(varies | ~varies.any())
        tables = _convert.tables({"kernel": self.kernel, **(self.config or {})})
        self.posterior_ = gpsmooth.fit(self._inputs(X), y, **_named_inputs(tables, self._names()))
        return self

    def _names(self) -> list[str]:
        """Features keep their places in their names, whichever are left out."""
        return ["x"] if self.n_features_in_ == 1 else [f"x{k + 1}" for k in range(self.n_features_in_)]

    def _inputs(self, X: Any) -> dict[str, Any]:
        names = self._names()
        return {names[k]: X[:, k] for k in self.used_features_}

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The mean of y, or of its rate or probability. `return_std` adds its standard deviation, without the noise."""
        check_is_fitted(self)
        curve = self.posterior_.predict(self._inputs(validate_data(self, X, dtype=np.float64, reset=False)))
        prefix = "response_" if "response_mean" in curve else ""
        return (curve[f"{prefix}mean"], curve[f"{prefix}sd"]) if return_std else curve[f"{prefix}mean"]


def _named_inputs(table: Any, names: list[str]) -> Any:
    """A config whose `inputs` are names, since positions shift when a feature is left out."""

    def named(place: Any) -> Any:
        if isinstance(place, list):
            return [named(each) for each in place]
        return names[place - 1] if isinstance(place, int) and 0 < place <= len(names) else place

    if not isinstance(table, dict):
        return table
    return {key: named(value) if key == "inputs" else _named_inputs(value, names) for key, value in table.items()}
