from jax import xla_computation


def test_export():
    assert xla_computation(abs)(1.0)
