"""What the clients of the server benchmarks send. `{0}` takes a number that marks one request."""

TRACEBACK = """Traceback (most recent call last):
  File "/srv/app/train.py", line 88, in <module>
    state = step(state, batch)
  File "/srv/app/model_{0}.py", line 17, in step
    return layer(batch)
"""
MESSAGES = (
    "TypeError: dot_general requires contracting dimensions to have the same shape, got ({0},) and (9,).",
    "TypeError: cannot reshape array of shape ({0},) (size {0}) into shape (4, 2) (size 8)",
    "TypeError: add got incompatible shapes for broadcasting: ({0},), (4,).",
    "TracerBoolConversionError: Attempted boolean conversion of traced array with shape bool[{0}].",
    "jax.errors.JaxRuntimeError: RESOURCE_EXHAUSTED: Out of memory while trying to allocate {0} bytes.",
)
QUESTIONS = (
    "why can't I use an if statement inside jit",
    "how do I change one element of a jax array",
    "vmap complains that my inputs have different sizes",
    "grad only works when my function returns a scalar",
    "the carry of my scan changes its dtype",
    "jax runs out of GPU memory at start",
)
PASTES_PER_QUESTION = 2


def paste(number: int) -> str:
    """A traceback through a file of its own, `model_<number>.py`."""
    return (TRACEBACK + MESSAGES[number % len(MESSAGES)]).format(number)
