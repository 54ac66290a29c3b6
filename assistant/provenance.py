"""Signs of whose error a text holds: JAX's, or another library's."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from assistant.tracebacks.frames import JAX_LIBRARIES, library_of
from assistant.tracebacks.model import Frame
from assistant.versions import package_path
from records.model import Backend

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
    r"|all (the )?input arrays? (must have|dimensions)|only integers, slices|did not match indexed array"
    r"|attempt to get arg(max|min) of an empty|does not result in an equal division$|negative dimensions are not"
    r"|Integers to negative integer powers|as a data type$|Last 2 dimensions of the array must be square"
    r"|repeated axis(?!:)|axes don't match array|can only convert an array of size 1|shapes .{1,80} not aligned"
)
_HEAD = 300
_BACKENDS_OF = {
    "tpu": frozenset({Backend.MOSAIC_TPU}),
    "gpu": frozenset({Backend.MOSAIC_GPU, Backend.TRITON}),
}
_BACKEND_WORDS = {
    Backend.MOSAIC_TPU: re.compile(r"tpu|sparsecore|vmem"),
    Backend.MOSAIC_GPU: re.compile(r"mosaic.?gpu|plgpu|mgpu"),
    Backend.TRITON: re.compile(r"triton"),
}


@dataclass(frozen=True, slots=True)
class Provenance:
    """`raiser` is the library of the innermost frame. `backends` are the Pallas back ends in sight."""

    shows_jax: bool
    shows_other: bool
    raiser: str | None = None
    backends: frozenset[Backend] = frozenset()

    @classmethod
    def of(cls, text: str, frames: Sequence[Frame] = (), *, is_filtered: bool = False) -> "Provenance":
        libraries = [library_of(frame) for frame in frames]
        lowered = text.lower()
        shows_jax = is_filtered or not JAX_LIBRARIES.isdisjoint(libraries) or bool(_JAX_WORDS.search(lowered))
        shows_other = not shows_jax and (
            not _OTHER_LIBRARIES.isdisjoint(libraries) or bool(_OTHER_WORDS.search(lowered))
        )
        return cls(shows_jax, shows_other, libraries[-1] if libraries else None, _backends(lowered, frames))

    def on(self, hardware: str | None) -> "Provenance":
        """The same, knowing that the user runs on a "tpu", "gpu" or "cpu"."""
        return replace(self, backends=_BACKENDS_OF.get(hardware, frozenset())) if hardware else self

    def rules_out(self, message: str) -> bool:
        """Whether Python or NumPy more likely raised these words than JAX did."""
        head = message[:_HEAD].strip()
        if _PYTHON_WORDINGS.search(head):
            return not _JAX_WORDS.search(head.lower())
        if _NUMPY_WORDINGS.search(head):
            return not self.shows_jax or self.raiser in _OTHER_LIBRARIES
        return False


def _backends(lowered: str, frames: Sequence[Frame]) -> frozenset[Backend]:
    in_frames = {Backend.of_path(package_path(frame)) for frame in frames} - {Backend.NONE}
    return frozenset(in_frames or (name for name, words in _BACKEND_WORDS.items() if words.search(lowered)))
