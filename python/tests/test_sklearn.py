import numpy as np
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from gpsmooth.sklearn import GPSmoother


@parametrize_with_checks([GPSmoother(kernel={"type": "matern52", "isotropic": True})])
def test_estimator_checks(estimator, check):
    check(estimator)


def test_return_std():
    x = np.linspace(0, 1, 40)[:, None]
    mean, sd = GPSmoother().fit(x, np.sin(6 * x[:, 0]) + 0.05 * np.cos(1e4 * x[:, 0] ** 2)).predict([[0.5], [2]], True)
    assert abs(mean[0] - np.sin(3)) < 3 * sd[0] < 0.1 < sd[1]


def test_the_spread_of_a_probability():
    x = np.linspace(0, 1, 300)[:, None]
    y = np.random.default_rng(0).random(300) < 1 / (1 + np.exp(3 - 7 * x[:, 0]))
    model = GPSmoother("matern52", {"likelihood": "bernoulli"}).fit(x, y)
    draws = 1 / (1 + np.exp(-model.posterior_.draw([0.9], 2000)))
    assert model.predict([[0.9]], return_std=True)[1] == pytest.approx(draws.std(), rel=0.15)


@pytest.mark.parametrize("inputs", [["x2"], [2]])
def test_inputs_keep_their_places_beside_a_constant_feature(inputs):
    X = np.column_stack([np.ones(40), np.random.default_rng(0).random((40, 2))])
    y = np.sin(6 * X[:, 1]) + 0.05 * np.cos(1e4 * X[:, 2])
    assert GPSmoother({"type": "matern52", "inputs": inputs}).fit(X, y).score(X, y) > 0.95
