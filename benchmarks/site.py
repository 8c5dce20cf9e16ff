"""What a visitor of the site downloads, and the time of a warm check beside the same check in a notebook.

Needs Chromium, npm and `uv sync --extra site --group ci`. Usage: python benchmarks/site.py [SITE]
"""

import functools
import http.server
import shutil
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from urllib.parse import unquote

from playwright.sync_api import sync_playwright

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import notebook_edits as edits
from kernels import kernel_for, run_notebook

REPEATS = 7
ANSWERS = {
    "right": "def logistic(z):\n    return 1 / (1 + np.exp(-z))",
    "a known mistake": "def logistic(z):\n    return 1 / (1 + np.exp(z))",
    "a slip to locate": "def logistic(z):\n    return 1 / (1.5 + np.exp(-z))",
}
CHECK = """(source) => new Promise((done) => {
    const blank = document.querySelector('.blank[data-name="logistic"]'), start = performance.now();
    const box = blank.querySelector("[role=status]");
    blank.querySelector(".CodeMirror").CodeMirror.setValue(source);
    const finish = () => box.textContent.includes("logistic:") && done((performance.now() - start) / 1000);
    new MutationObserver(finish).observe(box, {childList: true});
    blank.querySelector("[name=check]").click();
})"""
served: set[Path] = set()


class Noting(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *arguments: object) -> None:
        served.add(Path(self.directory, unquote(self.path).lstrip("/")))


def megabytes() -> float:
    """Served since the last call, with no compression."""
    size = sum(path.stat().st_size for path in served if path.is_file())
    served.clear()
    return size / 1e6


def in_browser(site: Path) -> dict[str, float]:
    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Noting, directory=site))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    root, sizes = f"http://127.0.0.1:{server.server_port}/", {}
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
        for name in (path.relative_to(site).as_posix() for path in sorted(site.rglob("*.html"))):
            with browser.new_page() as page:  # With an empty cache.
                page.goto(root + name)
                page.evaluate("for (const image of document.images) image.loading = 'eager'")
                page.wait_for_load_state("networkidle")
                sizes[name] = megabytes()
        largest = max(sizes, key=sizes.__getitem__)
        print(f"The largest of {len(sizes)} pages, with all its figures: {sizes[largest]:.2f} MB, {largest}")
        page = browser.new_page()
        page.goto(f"{root}from_scratch/2_forward.html", wait_until="networkidle")
        megabytes()
        first = page.evaluate(CHECK, ANSWERS["right"])
        python = megabytes() - (site / "from_scratch.zip").stat().st_size / 1e6
        folder = max(path.stat().st_size for path in site.rglob("*.zip") if "components" not in path.parts)
        print(f"The runtime, with the largest course folder: {python + folder / 1e6:.1f} MB")
        print(f"The first check: {first:.1f} s")
        return {
            kind: statistics.median(page.evaluate(CHECK, source) for _ in range(REPEATS))
            for kind, source in ANSWERS.items()
        }


def in_notebook(folder: Path) -> dict[str, float]:
    def seconds(source: str) -> float:
        start = time.perf_counter()
        run(source, "logistic_answer")
        assert "logistic:" in run("check(logistic)", "logistic")
        return time.perf_counter() - start

    with kernel_for(path := folder / "2_forward.ipynb") as run:
        run_notebook(run, edits.load(path), until="logistic")
        return {kind: statistics.median(map(seconds, [each] * REPEATS)) for kind, each in ANSWERS.items()}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        site = Path(sys.argv[1] if sys.argv[1:] else f"{scratch}/site").resolve()
        if not sys.argv[1:]:
            subprocess.run([sys.executable, "-m", "nnlm_course", "site", "--out", site], check=True)
        browser = in_browser(site)
        shutil.unpack_archive(site / "from_scratch.zip", scratch)
        notebook = in_notebook(Path(scratch, "from_scratch"))
    print("| A warm check | Browser | Notebook | Ratio |\n|---|--:|--:|--:|")
    for kind, seconds in browser.items():
        print(f"| {kind} | {seconds:.2f} s | {notebook[kind]:.2f} s | {seconds / notebook[kind]:.1f} |")


if __name__ == "__main__":
    main()
