"""The CPU back end in headless Chromium, beside wllama in the same browser."""

import os
import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from harness import DECODE, PROMPT, ROOT, Bench
from selenium import webdriver
from table import Row, rates

MODEL = "models/smollm2-135m.q8_0.gguf"
PATIENCE_SECONDS = 1800

# The worker's own benchmark, which the page's button runs too.
OURS = """
const [model, prompt, decode] = arguments;
const worker = new Worker("start-worker.js");
let finish, fail, id = 0;
const lastReply = () => new Promise((...ends) => ([finish, fail] = ends));
worker.onmessage = ({ data }) =>
  data.message ? fail(new Error(data.message)) : data.type == "loading" || finish(data);
const post = (command) => (worker.postMessage({ id: ++id, ...command }), lastReply());
await lastReply();
await post({ type: "start", device: "cpu" });
await post({ type: "load_model", model });
const speed = await post({ type: "benchmark", prompt, decode });
worker.terminate();
return [speed.prefill_tps, speed.decode_tps];
"""

# Its own clock, which leaves out the messages to and from its worker. It takes only text,
# and each word here is a token.
WLLAMA = """
const [prompt, decode, threads, flash_attn] = arguments;
const { Wllama } = await import("/esm/index.js");
const wllama = new Wllama({ default: "/esm/wasm/wllama.wasm" }, { suppressNativeLog: true });
const file = await (await fetch("/model.gguf")).blob();
await wllama.loadModel([file], { n_threads: threads, n_gpu_layers: 0, n_parallel: 1, flash_attn });
if (wllama.getNumThreads() != threads) throw new Error("wllama did not get its threads");
const complete = (length, max_tokens) => wllama.createCompletion({
  prompt: " the".repeat(length),
  max_tokens, temperature: 0, ignore_eos: true, cache_prompt: false,
});
await complete(32, 4);
const { timings } = await complete(prompt, decode);
if (timings.prompt_n != prompt || timings.predicted_n != decode) throw new Error(JSON.stringify(timings));
await wllama.exit();
return [timings.prompt_per_second, timings.predicted_per_second];
"""


class IsolatedFiles(SimpleHTTPRequestHandler):
    """With the headers that wllama's threads need."""

    def end_headers(self) -> None:
        self.send_header("Cross-Origin-Opener-Policy", "same-origin")
        self.send_header("Cross-Origin-Embedder-Policy", "require-corp")
        super().end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass


@contextmanager
def serve_wllama(bench: Bench) -> Iterator[str]:
    folder = bench.folder / "wllama"
    folder.mkdir(exist_ok=True)
    for name, target in [
        ("esm", bench.peers / "wllama/node_modules/@wllama/wllama/esm"),
        ("model.gguf", ROOT / "dist" / MODEL),
    ]:
        (folder / name).unlink(missing_ok=True)
        (folder / name).symlink_to(target)
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(IsolatedFiles, directory=str(folder)))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    try:
        yield f"http://127.0.0.1:{server.server_port}/"
    finally:
        server.shutdown()


@contextmanager
def serve_page(bench: Bench) -> Iterator[str]:
    command: list[str | Path] = [bench.hopscotch, "serve", ROOT / "dist", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        assert server.stdout
        try:
            yield server.stdout.readline().decode().strip() + "site.json"
        finally:
            server.terminate()


def start_chromium() -> Any:
    options = webdriver.ChromeOptions()
    options.binary_location = os.environ.get("CHROMIUM") or shutil.which("chromium") or ""
    flags = "--headless --disable-dev-shm-usage --no-proxy-server --disable-background-networking"
    for flag in flags.split() + ["--no-sandbox"] * (os.getuid() == 0):
        options.add_argument(flag)
    options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
    # The software GPU's libraries are not Chromium's.
    plain = {name: value for name, value in os.environ.items() if name != "LD_LIBRARY_PATH"}
    service = webdriver.ChromeService(shutil.which("chromedriver"), env=plain)
    chromium = webdriver.Chrome(options, service)
    chromium.set_script_timeout(PATIENCE_SECONDS)
    chromium.command_executor.client_config.timeout = PATIENCE_SECONDS
    return chromium


def rows(bench: Bench) -> Iterator[Row]:
    with serve_page(bench) as page, serve_wllama(bench) as peer, start_chromium() as chromium:

        def run(address: str, script: str, *arguments: object) -> list[float]:
            chromium.get(address)
            return list(chromium.execute_script(f"return (async () => {{{script}}})()", *arguments))

        wllama = partial(run, peer, WLLAMA, PROMPT, DECODE)
        settings = [(threads, flash) for threads in (1, bench.threads) for flash in (False, True)]
        ours, *theirs = bench.turn_about(
            partial(run, page, OURS, MODEL, PROMPT, DECODE),
            *(partial(wllama, *setting) for setting in settings),
        )
    for phase, work in enumerate(["prefill", "decode"]):
        one, many = (max(plain[phase], flash[phase]) for plain, flash in (theirs[:2], theirs[2:]))
        yield rates(f"Browser {work}, `smollm2-135m`, one thread; wllama", ours[phase], one, 1.1)
        yield rates(f"The same; wllama on {bench.threads} threads", ours[phase], many, None)
