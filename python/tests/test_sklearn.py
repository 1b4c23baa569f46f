import numpy as np
from sklearn.utils.estimator_checks import parametrize_with_checks

from gpsmooth.sklearn import GPSmoother


@parametrize_with_checks([GPSmoother(kernel={"type": "matern52", "isotropic": True})])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_return_std():
    x = np.linspace(0, 1, 40)[:, None]
    mean, sd = GPSmoother().fit(x, np.sin(6 * x[:, 0]) + 0.05 * np.cos(1e4 * x[:, 0] ** 2)).predict([[0.5], [2]], True)
    assert abs(mean[0] - np.sin(3)) < 3 * sd[0] < 0.1 < sd[1]
