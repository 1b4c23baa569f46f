"""gpsmooth as a scikit-learn regressor."""

from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

import gpsmooth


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
        self.posterior_ = gpsmooth.fit(X[:, self.used_features_], y, **{"kernel": self.kernel, **(self.config or {})})
        return self

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The function's mean, and with `return_std` its standard deviation, which leaves the noise out."""
        check_is_fitted(self)
        curve = self.posterior_.predict(validate_data(self, X, dtype=np.float64, reset=False)[:, self.used_features_])
        if "response_mean" in curve:
            # To first order, a spread in the log is a relative spread.
            return (curve.response_mean, curve.response_mean * curve.sd) if return_std else curve.response_mean
        return (curve.mean, curve.sd) if return_std else curve.mean
