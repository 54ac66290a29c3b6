"""Signs of whose error a text holds: JAX's, or another library's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from assistant.tracebacks.frames import JAX_LIBRARIES, library_of
from assistant.tracebacks.model import Frame

_JAX_WORDS = re.compile(
    r"(?<![a-z])(?:jax(?!typing|b\b|-?rs|-?ws)|jnp|lax\.|xla(?<!local_xla)(?<!torch_xla)|pjit|[vp]map|shard_map|pallas|mosaic(?!ml)"
    r"|tracers?\b|traced(?:<| array)|pytree|shapedarray|arrayimpl|devicearray|partitionspec|namedsharding|prngkey"
    r"|flax|optax|equinox|haiku|numpyro|diffrax|orbax|pjrt|stablehlo|libtpu|org_tensorflow|custom_[vj][jv]p"
    r"|static_arg|in_axes|(?:fori|while)_loop|concretization)"
)
_OTHER_WORDS = re.compile(
    r"(?<![a-z])(?:(?:py)?torch|tensorflow|tf\.\w|keras|sklearn|scikit|pandas|dataframe|cupy|numba|onnx|tensorrt|local_xla"
    r"|nn\.(?:linear|conv\dd|sequential)|\.cuda\(\)|\.backward\(|requires_grad|cuda:\d|django|flask|react|npm|node\.js"
    r"|javascript|typescript|kubernetes|postgres|mysql|matplotlib|opencv)"
)
_OTHER_LIBRARIES = frozenset(
    {
        "torch",
        "tensorflow",
        "keras",
        "numpy",
        "scipy",
        "pandas",
        "sklearn",
        "cupy",
        "numba",
        "triton",
        "torch_xla",
    }
)

# JAX mirrors these on purpose, so the words alone do not say who raised them.
_PYTHON_WORDINGS = re.compile(
    r"has no attribute|unhashable type|unsupported operand type|object is not (callable|iterable|subscriptable)"
    r"|not supported between instances|unexpected keyword argument|required positional argument"
    r"|positional arguments? but|multiple values for|values to unpack|index out of range|division by zero"
    r"|cannot be interpreted as an integer|does not support item|no such file or directory|has no len\("
    r"|indices must be integers|invalid literal for|zip\(\) argument(?<!_zip\(\) argument)|No module named|cannot import name",
    re.IGNORECASE,
)
_NUMPY_WORDINGS = re.compile(
    r"truth value of an (empty )?array|is out of bounds for (axis|array of dim)|need at least one array to"
    r"|cannot reshape array of size|could not (be )?broadcast (together|input)|zero-size array to reduction"
    r"|iteration over a 0-d array|len\(\) of unsized object|setting an array element with a sequence"
    r"|only (integer scalar|size-1|length-1|0-dimensional) arrays can be converted|too many indices for array"
    r"|all (the )?input arrays? (must have|dimensions)|only integers, slices|boolean index did not match"
    r"|attempt to get arg(max|min) of an empty|does not result in an equal division|negative dimensions are not"
    r"|integers to negative integer powers|as a data type$|last 2 dimensions of the array must be square"
    r"|repeated axis|axes don't match array|can only convert an array of size 1|shapes .{1,80} not aligned",
    re.IGNORECASE,
)
_HEAD = 300


@dataclass(frozen=True, slots=True)
class Provenance:
    """`raiser` is the library of the innermost frame, if there is one."""

    shows_jax: bool
    shows_other: bool
    raiser: str | None = None

    @classmethod
    def of(cls, text: str, frames: Sequence[Frame] = (), *, is_filtered: bool = False) -> "Provenance":
        libraries = [library_of(frame) for frame in frames]
        lowered = text.lower()
        shows_jax = is_filtered or not JAX_LIBRARIES.isdisjoint(libraries) or bool(_JAX_WORDS.search(lowered))
        shows_other = not shows_jax and (
            not _OTHER_LIBRARIES.isdisjoint(libraries) or bool(_OTHER_WORDS.search(lowered))
        )
        return cls(shows_jax, shows_other, libraries[-1] if libraries else None)

    def rules_out(self, message: str) -> bool:
        """Whether Python or NumPy more likely raised these words than JAX did."""
        head = message[:_HEAD].strip()
        if _PYTHON_WORDINGS.search(head):
            return not _JAX_WORDS.search(head.lower())
        if _NUMPY_WORDINGS.search(head):
            return not self.shows_jax or self.raiser in _OTHER_LIBRARIES
        return False
