"""Other programs run a LoRA run's exports. Usage: exports.py HOPSCOTCH LLAMA_CPP_BIN RUN

The reference is the run's own episodes: the engine, with the adapter unmerged. Each program is given
the same prompt ids, and is asked how likely it finds each token of the reply.
"""

import json
import re
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from interchange import run
from peft import AutoPeftModelForCausalLM, PeftModel
from sample import SAMPLE, Row, read
from transformers import AutoModelForCausalLM, AutoTokenizer

QUESTIONS = 3
# In nats. The engine and llama.cpp each round activations and the KV cache in their own way.
MEAN_BOUND, NEAR_TIE = 0.05, 0.5
# PEFT and the merged weights differ only by rounding to f16.
MERGE_BOUND = 0.05

# For each token of a reply: its log-probability, and that of the likeliest token.
Scores = list[tuple[float, float]]


def replies_of(hopscotch: str, folder: Path, settings: Row, pack: Path) -> list[Row]:
    own = folder / settings["prompts"]
    text = run(hopscotch, "prompts", own if own.is_file() else settings["prompts"]).stdout
    # The engine reports log-probabilities after any penalty, and the others before it.
    pack.write_text(re.sub(r"(?m)^repetition_penalty.*$", "", text), "utf-8")
    flags = [
        f"--{key}={settings[key]}" for key in ("method", "index", "retriever") if settings.get(key)
    ]
    flags += [f"--adapter={folder}", f"--prompts={pack}", "--device=cpu", "--json"]
    questions = [row for row in read(SAMPLE / "questions.jsonl") if row["metadata"]["hops"] == 2]
    replies: list[Row] = []
    for row in questions[:QUESTIONS]:
        asked = run(hopscotch, "ask", row["question"], *flags)
        events = json.loads(asked.stdout)["trace"]["events"]
        replies += [event["generation"] for event in events if event.get("generation")]
    return [reply for reply in replies if reply["ids"]]


def by_torch(model: Any) -> Callable[[Row], Scores]:
    def score(reply: Row) -> Scores:
        with torch.no_grad():
            ids = torch.tensor([reply["prompt_ids"] + reply["ids"][:-1]])
            rows = model(ids, logits_to_keep=len(reply["ids"])).logits[0]
        logprobs = rows.log_softmax(-1)
        return [
            (float(row[id]), float(row.max()))
            for row, id in zip(logprobs, reply["ids"], strict=True)
        ]

    return score


@contextmanager
def llama_server(tools: Path, model: Path) -> Iterator[Callable[[Row], Row]]:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    options = f"--host 127.0.0.1 --port {port} --device none -c 4096 -np 1".split()
    server = subprocess.Popen(
        [tools / "llama-server", "-m", model, *options],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))

    def complete(request: Row) -> Row:
        with opener.open(
            f"http://127.0.0.1:{port}/completion", json.dumps(request).encode()
        ) as response:
            answer: Row = json.load(response)
        return answer

    try:
        for _ in range(600):
            try:
                opener.open(f"http://127.0.0.1:{port}/health").close()
                break
            except OSError:
                if server.poll() is not None:
                    sys.exit(f"llama-server cannot load {model.name}")
                time.sleep(0.5)
        yield complete
    finally:
        server.terminate()
        server.wait()


class Check:
    def __init__(self, replies: list[Row]) -> None:
        self.replies, self.passed = replies, True
        self.ours: list[float] = [logprob for reply in replies for logprob in reply["logprobs"]]

    def require(self, holds: bool, text: str) -> None:
        print(f"{'ok' if holds else 'FAILED'}: {text}", flush=True)
        self.passed &= holds

    def scores(self, score: Callable[[Row], Scores]) -> Scores:
        return [pair for reply in self.replies for pair in score(reply)]

    def distance(self, scores: Scores) -> float:
        gaps = [abs(theirs - ours) for (theirs, _), ours in zip(scores, self.ours, strict=True)]
        return sum(gaps) / len(gaps)

    def compare(self, what: str, scores: Scores) -> None:
        leads = [best - theirs for theirs, best in scores]
        self.require(
            self.distance(scores) < MEAN_BOUND and max(leads) < NEAR_TIE,
            f"{what}: {leads.count(0)} of {len(leads)} greedy tokens are the engine's, the others within "
            f"{max(leads):.3f} nats; log-probabilities differ by {self.distance(scores):.4f} on average",
        )


def check_torch(check: Check, hopscotch: str, folder: Path, named_base: bool) -> None:
    def load(name: str) -> Any:
        return AutoModelForCausalLM.from_pretrained(folder / name, dtype=torch.float32).eval()

    base = load("base")
    untrained = check.distance(check.scores(by_torch(base)))
    with warnings.catch_warnings():
        # PEFT only warns of tensors that it expects and does not find.
        warnings.filterwarnings("error", ".*(missing adapter keys|Unexpected keyword).*")
        peft = check.scores(by_torch(PeftModel.from_pretrained(base, folder / "peft").eval()))
    check.compare("PEFT on the dequantised base", peft)
    check.require(
        untrained > 3 * check.distance(peft), f"the base alone differs by {untrained:.4f}"
    )
    merged = check.scores(by_torch(load("safetensors")))
    check.compare("transformers on the merged safetensors", merged)
    worst = max(abs(a - b) for (a, _), (b, _) in zip(peft, merged, strict=True))
    check.require(worst < MERGE_BOUND, f"those two differ by at most {worst:.4f}")
    if named_base:
        model = AutoPeftModelForCausalLM.from_pretrained(folder / "peft", dtype=torch.float32)
        distance = check.distance(check.scores(by_torch(model.eval())))
        check.require(
            distance < untrained, f"PEFT on the hub's unrounded base differs by {distance:.4f}"
        )

    text = "Who wrote “Finlandia” in 1899?\n\nSay  why."
    generate = [hopscotch, "generate", text, "--max-tokens=1", "--device=cpu", "--json", "--model"]
    ours = json.loads(run(*generate, folder / "gguf").stdout)["prompt_ids"]
    theirs = AutoTokenizer.from_pretrained(folder / "safetensors").apply_chat_template(
        [{"role": "user", "content": text}], add_generation_prompt=True, return_dict=False
    )
    check.require(theirs == ours, "its tokenizer and chat template give the engine's ids")


def check_llama_cpp(check: Check, tools: Path, model: Path) -> None:
    with llama_server(tools, model) as complete:

        def score(reply: Row) -> Scores:
            scores = []
            for step, id in enumerate(reply["ids"]):
                prompt = reply["prompt_ids"] + reply["ids"][:step]
                request = {"prompt": prompt, "n_predict": 1, "temperature": 0, "n_probs": 10}
                top = complete(request)["completion_probabilities"][0]["top_logprobs"]
                found = next((one["logprob"] for one in top if one["id"] == id), -20.0)
                scores.append((found, top[0]["logprob"]))
            return scores

        check.compare(f"llama.cpp on {model.name}", check.scores(score))


def main(hopscotch: str, tools: str, run_folder: str) -> None:
    settings = json.loads((Path(run_folder) / "run.json").read_bytes())
    if settings["tuning"] != "lora":
        sys.exit(f"{run_folder} is not a LoRA run")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        check = Check(replies_of(hopscotch, Path(run_folder), settings, folder / "pack.toml"))

        def export(out: str, *flags: str | Path) -> None:
            run(hopscotch, "export", *flags, "--out", folder / out)

        for kind in ("peft", "safetensors", "gguf"):
            export(kind, run_folder, "--format", kind)
        export("base.gguf", "--model", settings["model"], "--quant", settings["quant"])
        export("base", "--model", folder / "base.gguf", "--format=safetensors", "--quant=f32")
        check_torch(check, hopscotch, folder, named_base=not Path(settings["model"]).is_absolute())
        check_llama_cpp(check, Path(tools), folder / "gguf")
    sys.exit(not check.passed)


if __name__ == "__main__":
    main(*sys.argv[1:])
