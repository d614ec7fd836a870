"""The least time that work can take: bytes over bandwidth, or operations over their peak rate."""

from dataclasses import dataclass
from pathlib import Path

from gguf import GGUFReader


@dataclass(frozen=True)
class Peaks:
    """A second: bytes read, and multiply-adds of bytes and of floats."""

    bandwidth: float
    integer: float | None
    floating: float | None

    def __str__(self) -> str:
        text = f"Memory gives {self.bandwidth / 1e9:.1f} GB/s"
        if self.integer and self.floating:
            rates = f"{self.integer / 1e9:.0f} billion multiply-adds of bytes, {self.floating / 1e9:.0f}"
            text += f"; arithmetic peaks at {rates} of floats"
        return text + "."


class Shape:
    """What a token costs in the model of a GGUF file."""

    def __init__(self, path: Path):
        file = GGUFReader(path)
        family = file.fields["general.architecture"].contents()

        def number(name: str, default: int = 0) -> int:
            field = file.fields.get(f"{family}.{name}")
            return int(field.contents()) if field else default

        heads = number("attention.head_count")
        width = number("block_count") * number("embedding_length")
        self.weight_bytes = sum(int(tensor.n_bytes) for tensor in file.tensors)
        layers = [tensor for tensor in file.tensors if tensor.name.startswith("blk.")]
        if family != "bert":
            # Of its last layer, a decoder needs only a prompt's keys and values.
            last = f"blk.{number('block_count') - 1}."
            kept = (last + "attn_k.", last + "attn_v.")
            layers = [
                each for each in layers if last not in each.name or each.name.startswith(kept)
            ]
        self.layer_weights = sum(int(tensor.n_elements) for tensor in layers)
        # For each key that a token sees: a score and a sum, over a key and a value of halves.
        self.key_operations = 2 * width
        self.key_bytes = 4 * width * number("attention.head_count_kv", heads) // heads

    def reading(self, peaks: Peaks, tokens: float, keys: float) -> float:
        """Seconds for tokens that each see `keys` on average; 0 if the peaks are not known."""
        if not (peaks.integer and peaks.floating):
            return 0
        each = self.layer_weights / peaks.integer + keys * self.key_operations / peaks.floating
        return tokens * each

    def writing(self, peaks: Peaks, steps: float, keys: float) -> float:
        """Seconds for steps that each read every weight, and `keys` on average."""
        return steps * (self.weight_bytes + keys * self.key_bytes) / peaks.bandwidth
