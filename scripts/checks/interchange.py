"""llama.cpp runs our GGUF, and we run its own. Usage: interchange.py HOPSCOTCH LLAMA_CPP_BIN

The 360M is 960 wide, so its Q4_K_M mixes Q5_0, Q8_0, Q4_K and Q6_K. Only the 135M's down
projections are whole blocks of 256, and its Q2_K file would hold those as Q3_K unless told otherwise.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from sample import SAMPLE, read

CHUNKS = "4"
BOUND = 0.02
SMALL_TYPES = ("q2_k", "q3_k_s", "q3_k_m", "q3_k_l", "iq4_nl", "iq4_xs")


def run(*command: str | Path) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace", check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr[-2000:]}")
    return done


class Check:
    def __init__(self, hopscotch: str, tools: Path, folder: Path) -> None:
        self.hopscotch, self.tools, self.folder = hopscotch, tools, folder
        self.text = folder / "text.txt"
        passages = (row["contents"].split("\n", 1)[1] for row in read(SAMPLE / "corpus.jsonl"))
        self.text.write_text("\n".join(passages), "utf-8")
        self.passed = True

    def our_file(self, model: str, quant: str) -> Path:
        path = self.folder / f"{model}.{quant}.gguf"
        run(self.hopscotch, "export", "--model", model, "--quant", quant, "--out", path)
        return path

    def their_file(self, f16: Path, quant: str) -> Path:
        path = f16.with_suffix(f".theirs-{quant}.gguf")
        options = ["--tensor-type", "ffn_down=q2_k"] if quant == "q2_k" else []
        run(self.tools / "llama-quantize", *options, f16, path, quant)
        return path

    def our_perplexity(self, model: Path) -> float:
        options = ["--chunks", CHUNKS, "--device", "cpu", "--json"]
        done = run(self.hopscotch, "perplexity", self.text, "--model", model, *options)
        return float(json.loads(done.stdout)["perplexity"])

    def their_perplexity(self, model: Path) -> float:
        options = ["-c", "512", "--chunks", CHUNKS, "--device", "none"]
        done = run(self.tools / "llama-perplexity", "-m", model, "-f", self.text, *options)
        return float(re.findall(r"Final estimate: PPL = ([\d.]+)", done.stderr + done.stdout)[0])

    def compare(self, what: str, ours: float, theirs: float) -> None:
        gap = ours / theirs - 1
        print(
            f"{what}: ours {ours:.3f}, llama.cpp's {theirs:.3f} ({gap:+.2%})",
            flush=True,
        )
        self.passed &= abs(gap) <= BOUND


def main(hopscotch: str, tools: str) -> None:
    with tempfile.TemporaryDirectory() as folder:
        check = Check(hopscotch, Path(tools), Path(folder))
        f16 = check.our_file("smollm2-135m", "f16")
        for quant in ("q4_0", "q8_0"):
            files = check.our_file("smollm2-135m", quant), check.their_file(f16, quant)
            ours, theirs = map(check.their_perplexity, files)
            check.compare(f"135M {quant} files, both run by llama.cpp", ours, theirs)
        cases = [("135M", f16, quant) for quant in SMALL_TYPES]
        cases.append(("360M", check.our_file("smollm2-360m", "f16"), "q4_k_m"))
        for size, source, quant in cases:
            file = check.their_file(source, quant)
            ours, theirs = check.our_perplexity(file), check.their_perplexity(file)
            check.compare(f"{size} {quant} of llama.cpp, run by each engine", ours, theirs)
    sys.exit(not check.passed)


if __name__ == "__main__":
    main(*sys.argv[1:])
