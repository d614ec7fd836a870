"""Records how llama.cpp's `gguf` package expands and rounds each block format."""

from typing import Any

import numpy as np
import numpy.typing as npt
from gguf import GGML_QUANT_SIZES, GGMLQuantizationType, quants

from common import FIXTURES, write_json

# Where each format keeps its f16 scales; every other byte may take any value.
SCALE_OFFSETS = {
    "Q8_0": [0],
    "Q4_0": [0],
    "Q4_1": [0, 2],
    "Q5_0": [0],
    "Q5_1": [0, 2],
    "Q4_K": [0, 2],
    "Q5_K": [0, 2],
    "Q6_K": [208],
    "Q2_K": [80, 82],
    "Q3_K": [108],
    "IQ4_NL": [0],
    "IQ4_XS": [0],
}


def random_bytes(name: str, rng: np.random.Generator) -> npt.NDArray[np.uint8]:
    """Two rows of two blocks, or of 32 floats."""
    kind = GGMLQuantizationType[name]
    if name not in SCALE_OFFSETS:
        floats = quants.quantize(rng.normal(size=(2, 32)).astype(np.float32), kind)
        return np.asarray(floats).view(np.uint8)
    blocks = rng.integers(0, 256, (4, GGML_QUANT_SIZES[kind][1]), dtype=np.uint8)
    for offset in SCALE_OFFSETS[name]:
        scales = rng.normal(scale=0.05, size=(4, 1)).astype(np.float16)
        blocks[:, offset : offset + 2] = scales.view(np.uint8)
    return blocks.reshape(2, -1)


def awkward_weights(rng: np.random.Generator) -> npt.NDArray[np.float32]:
    """Blocks of every size, with ties for the extreme and values half-way between two quants."""
    steps = np.arange(32)
    rows = [
        *(rng.normal(scale=10.0**power, size=32) for power in range(-7, 4)),
        *(np.round(rng.normal(size=32) * 8) / 64 for _ in range(8)),
        np.zeros(32),
        np.where(steps % 2, 1.0, -1.0),
        np.where(steps % 2, -1.0, 1.0),
        (steps - 16) / 2,
        np.where(steps == 0, 127.0, steps * 7 - 100.5),
        np.where(steps == 0, 127.0, np.nextafter(np.float32(0.5), np.float32(0))),
    ]
    return np.array(rows, dtype=np.float32)


def main() -> None:
    rng = np.random.default_rng(0)
    weights = awkward_weights(rng)
    cases: dict[str, Any] = {"weights": weights.tobytes().hex()}
    for name in ["F32", "F16", "BF16", *SCALE_OFFSETS]:
        kind = GGMLQuantizationType[name]
        data = random_bytes(name, rng)
        case = {
            "bytes": data.tobytes().hex(),
            "expanded": quants.dequantize(data, kind).astype(np.float32).tobytes().hex(),
        }
        if name in ["F32", "F16", "BF16", "Q8_0", "Q4_0"]:
            case["rounded"] = quants.quantize(weights, kind).tobytes().hex()
        cases[name.lower()] = case
    write_json(FIXTURES / "blocks.json", cases)


if __name__ == "__main__":
    main()
