"""An installed Hopscotch works from an empty folder, with empty caches.

Usage: install.py HOPSCOTCH|ARCHIVE
"""

import json
import os
import re
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path

from interchange import run

QUESTION = "In which city was the director of Jaws born?"


def answers(hopscotch: str | Path) -> bool:
    report = json.loads(run(hopscotch, "ask", QUESTION, "--device", "cpu", "--json").stdout)
    print(f"{report['answer']!r}, by {report['model']} with {report['adapter']}")
    return "Cincinnati" in (report["answer"] or "") and report["adapter"] is not None


def has_large(hopscotch: Path) -> bool:
    """The checkpoint that is not embedded is found with no download."""
    run(hopscotch, "export", "--adapter", "large", "--format", "adapter", "--out", "large.adapter")
    return Path("large.adapter").is_file()


def serves(hopscotch: Path) -> bool:
    command = [str(hopscotch), "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url = server.stdout.readline().strip()
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            named = re.findall(r"""["']\./([^"']+)["']""", direct.open(url).read().decode())
            late = ["worker_bg.wasm", "sample.index", "models/smollm2-135m.q8_0.gguf"]
            names = ("small", "medium", "large", "largest")
            late += [f"checkpoints/{name}/weights.adapter" for name in names]
            return bool(named) and all(direct.open(url + name).read() for name in named + late)
        finally:
            server.terminate()


def main(given: Path) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.update(HF_HUB_CACHE=f"{name}/hub", HOPSCOTCH_CACHE=f"{name}/cache")
        (folder / "empty").mkdir()
        os.chdir(folder / "empty")
        if given.name.endswith(".tar.gz"):
            run("tar", "-xzf", given, "-C", folder)
            link = folder / "hopscotch"
            link.symlink_to(folder / given.name.removesuffix(".tar.gz") / "hopscotch")
            os.environ["HF_HUB_OFFLINE"] = "1"
            results = {"it answers offline": answers(link), "it serves the page": serves(link)}
            run(link, "export", "--adapter", "best", "--format", "site", "--out", "site")
            results["it exports a site"] = Path("site/index.html").is_file()
            results["it finds the 1.7B's checkpoint"] = has_large(link)
        else:
            results = {"it answers": answers(given)}
            results["it finds the 1.7B's checkpoint"] = has_large(given)
    for claim, holds in results.items():
        print(f"{'ok' if holds else 'FAILED'}: {claim}")
    sys.exit(not all(results.values()))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
