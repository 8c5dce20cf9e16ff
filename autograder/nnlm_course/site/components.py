"""Python, NumPy, the editor and the formula renderer: fetched once from their makers' packages."""

import shutil
import subprocess
import sys
import tarfile
import tempfile
from fnmatch import fnmatch
from pathlib import Path

from platformdirs import user_cache_path

from nnlm_lab.errors import KitError

# The wheel must be built for this Pyodide's Python and platform.
_NUMPY = ["numpy==2.6.0", "--python-version=3.14", "--platform=pyemscripten_2026_0_wasm32"]
_FROM_NPM = {
    "pyodide@314.0.8": "pyodide.mjs pyodide.asm.* pyodide-lock.json python_stdlib.zip",
    "katex@0.19.5": "dist/katex.min.* dist/fonts/*.woff2 LICENSE",
    "codemirror@5.65.21": "lib/* mode/python/python.js addon/comment/comment.js LICENSE",
}
_SECONDS = 600


def components() -> dict[str, bytes]:
    """By their path in the site. Many hosts do not know .mjs as a script, so those files are named .js."""
    files = {"components/numpy.whl": _fetched(" ".join(_NUMPY), _pip_download()).read_bytes()}
    for package, patterns in _FROM_NPM.items():
        with tarfile.open(_fetched(package, [shutil.which("npm") or "", "pack", package])) as archive:
            for member in archive:
                name = member.name.removeprefix("package/")
                if any(fnmatch(name, each) for each in patterns.split()) and (
                    file := archive.extractfile(member)
                ):
                    files[f"components/{package.partition('@')[0]}/{name.replace('.mjs', '.js')}"] = (
                        file.read()
                    )
    return files


def _pip_download() -> list[str]:
    return [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:", *_NUMPY]


def _fetched(package: str, command: list[str]) -> Path:
    """The one file that the command downloads."""
    path = user_cache_path("nnlm", ensure_exists=True) / package.replace(" ", "")
    if not path.exists():
        if not command[0]:
            raise KitError("`nnlm site` needs npm. Install Node.js from nodejs.org, or run: apt install npm")
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            done = subprocess.run(command, cwd=folder, capture_output=True, timeout=_SECONDS)
            if done.returncode:
                reason = done.stderr.decode(errors="replace").strip()[-600:]
                raise KitError(f"{package.split()[0]} could not be downloaded. Is there a network?\n{reason}")
            next(Path(folder).iterdir()).replace(path)
    return path
