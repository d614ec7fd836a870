"""The real 3B against PyTorch and llama.cpp. Usage: large_models.py HOPSCOTCH LLAMA_CPP_BIN FOLDER

FOLDER keeps the GGUF files between runs. Its Q4_K_M files stand in for the published ones.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

import torch
from exports import Check, by_torch, check_llama_cpp
from huggingface_hub import snapshot_download
from interchange import run
from sample import Row
from torch.nn.utils.parametrize import register_parametrization
from transformers import AutoModelForCausalLM, AutoTokenizer

REPOSITORIES = {
    "smollm2-1.7b": "HuggingFaceTB/SmolLM2-1.7B-Instruct",
    "smollm3-3b": "HuggingFaceTB/SmolLM3-3B",
}
PROMPTS = [
    "What is the capital of France?",
    "Name three planets.",
    "Explain in one sentence why ice floats.",
]
# In nats, as for the 135M in `real_models.rs`.
BOUND = 0.02


def prepare(tools: Path, folder: Path, preset: str) -> None:
    """Links the model's safetensors into `folder`, and has llama.cpp make its Q4_K_M there."""
    model, quantised = folder / preset, folder / f"{preset}.q4_k_m.gguf"
    patterns = ["*.json", "*.jinja", "model*.safetensors"]
    snapshot = snapshot_download(
        REPOSITORIES[preset], allow_patterns=patterns, ignore_patterns="*/*"
    )
    model.unlink(missing_ok=True)
    model.symlink_to(snapshot)
    if not quantised.exists():
        converter = Path(os.environ["LLAMA_CPP_SOURCE"]) / "convert_hf_to_gguf.py"
        whole, partial = folder / "f16.gguf", folder / "partial.gguf"
        run(sys.executable, converter, model, "--outtype", "f16", "--outfile", whole)
        run(tools / "llama-quantize", whole, partial, "Q4_K_M")
        partial.rename(quantised)
        whole.unlink()


def replies(hopscotch: str, model: Path, prompts: list[str], *flags: str) -> list[Row]:
    options = ["--model", str(model), "--max-tokens=16", "--json", *flags]
    return [json.loads(run(hopscotch, "generate", text, *options).stdout) for text in prompts]


class Widened(torch.nn.Module):  # type: ignore[misc]
    def forward(self, weight: torch.Tensor) -> torch.Tensor:
        return weight.float()


def load_for_f32(model: Path) -> Any:
    """Weights stay as stored and are widened as they are used, which halves the memory."""
    loaded = AutoModelForCausalLM.from_pretrained(model, dtype=torch.bfloat16).eval()
    for module in [it for it in loaded.modules() if hasattr(it, "weight")]:
        register_parametrization(module, "weight", Widened(), unsafe=True)
    return loaded


def check_pytorch(hopscotch: str, model: Path, device: str, prompts: list[str]) -> bool:
    check = Check(replies(hopscotch, model, prompts, "--quant=f16", f"--device={device}"))
    tokenizer = AutoTokenizer.from_pretrained(model)
    for text, reply in zip(prompts, check.replies, strict=True):
        theirs = tokenizer.apply_chat_template(
            [{"role": "user", "content": text}],
            add_generation_prompt=True,
            return_dict=False,
            enable_thinking=False,
            strftime_now=lambda _: "08 July 2025",
        )
        check.require(theirs == reply["prompt_ids"], f"transformers' ids for {text!r}")
    scores = check.scores(by_torch(load_for_f32(model)))
    same = sum(theirs == best for theirs, best in scores)
    gap = max(abs(theirs - ours) for (theirs, _), ours in zip(scores, check.ours, strict=True))
    check.require(
        same == len(scores) and gap < BOUND,
        f"f16 on the {device}: {same} of {len(scores)} greedy tokens are PyTorch's, "
        f"within {gap:.4f} nats",
    )
    return check.passed


def check_file(hopscotch: str, tools: Path, file: Path) -> bool:
    check = Check(replies(hopscotch, file, PROMPTS[-1:], "--device=cpu"))
    print(f"{file.name}: {check.replies[0]['text']!r}")
    check_llama_cpp(check, tools, file)
    return check.passed


def main(hopscotch: str, tools: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for preset in REPOSITORIES:
        prepare(tools, folder, preset)
    model, ours = folder / "smollm3-3b", folder / "smollm3-3b.q4_0.gguf"
    run(hopscotch, "export", "--model", model, "--quant=q4_0", "--out", ours)
    files = [ours, *(folder / f"{preset}.q4_k_m.gguf" for preset in REPOSITORIES)]
    passed = [
        check_pytorch(hopscotch, model, "cpu", PROMPTS),
        *(check_file(hopscotch, tools, file) for file in files),
        check_pytorch(hopscotch, model, "gpu", PROMPTS[:1]),
    ]
    sys.exit(not all(passed))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
