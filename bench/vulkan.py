"""The WGSL kernels beside llama.cpp's Vulkan back end, on the same adapter."""

import json
import os
from collections.abc import Iterator
from functools import partial

from harness import DECODE, PROMPT, Bench, output_of
from table import Row, rates


def rows(bench: Bench) -> Iterator[Row]:
    # llama.cpp passes over a software adapter unless it is named.
    os.environ.setdefault("GGML_VK_VISIBLE_DEVICES", "0")
    model = bench.model("smollm2-135m")
    device = bench.speed(model, 1, 1, "--device", "gpu")["device"]
    prompt, decode = (64, 16) if "emulated" in device else (PROMPT, DECODE)

    def time_hopscotch() -> tuple[float, float]:
        result = bench.speed(model, prompt, decode, "--device", "gpu")
        return result["prefill_tps"], result["decode_tps"]

    def time_llama_cpp(*sizes: object) -> list[float]:
        command = [bench.peers / "llama.cpp/bin/llama-bench", "-m", model, "-ngl", 99]
        [result] = json.loads(output_of(*command, *sizes, "-r", 1, "-o", "json"))
        adapter = result["gpu_info"].split(" (")[0]
        if not adapter or adapter not in device:
            raise SystemExit(
                f"llama.cpp ran on {adapter or 'no adapter'}, and Hopscotch on {device}: "
                "set GGML_VK_VISIBLE_DEVICES to that adapter's number"
            )
        return [result["avg_ts"]]

    ours, [prefill], [decoding] = bench.turn_about(
        time_hopscotch,
        partial(time_llama_cpp, "-p", prompt, "-n", 0),
        partial(time_llama_cpp, "-p", 0, "-n", decode, "-d", prompt),
    )
    yield rates(
        f"WGSL prefill of {prompt}, `smollm2-135m`, {device}; Vulkan", ours[0], prefill, None
    )
    yield rates(f"WGSL decode of {decode} after it; Vulkan", ours[1], decoding, None)
