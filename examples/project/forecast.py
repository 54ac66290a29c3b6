"""A small forecasting model with bugs planted in it, to give `jaxerr triage` something to read."""

import jax
import jax.numpy as jnp


def encode(series, width):
    weights = jnp.ones((width + 1, 4))
    return jnp.dot(series, weights)


def decode(state, horizon):
    weights = jnp.ones((horizon, 4))
    return jnp.dot(state, weights)


@jax.jit
def damp(error):
    if error > 1.0:
        return jnp.log(error)
    return error


def running_total(series):
    def add(total, step):
        return total + step, total

    return jax.lax.scan(add, jnp.zeros(()), series)


def fit(series):
    try:
        return jax.grad(lambda scale: (scale * series) ** 2)(1.0)
    except TypeError as error:
        raise RuntimeError("the fit did not start") from error


def season_length(name):
    return {"week": 7, "year": 365}[name]
