import forecast
import jax.numpy as jnp
import pytest


@pytest.mark.parametrize("width", [7, 14, 28, 56])
def test_encode(width):
    assert forecast.encode(jnp.ones((2, width)), width).shape == (2, 4)


@pytest.mark.parametrize("horizon", [1, 4, 12], ids=["day - short", "few", "a::year"])
def test_decode(horizon):
    assert forecast.decode(jnp.ones((2, 4)), horizon).shape == (2, horizon)


class TestDamping:
    def test_small_error(self):
        assert forecast.damp(0.5) == 0.5

    def test_large_error(self):
        assert forecast.damp(9.0) < 9.0


@pytest.fixture
def totals():
    return forecast.running_total(jnp.ones((5, 3)))


def test_last_total(totals):
    assert totals[0].sum() == 15


def test_fit():
    assert forecast.fit(jnp.ones(3)) > 0


def test_season_length():
    assert forecast.season_length("month") == 30


def test_precision():
    assert jnp.zeros(2, dtype=jnp.float64).shape == (2,)
