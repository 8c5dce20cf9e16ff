"""Google Colab, where the open notebook lives in the browser and is not a file."""

import importlib
import json
import sys
from pathlib import Path

from nnlm_lab.language import N_

UPLOAD_ADVICE = N_("Upload your copy in the Files panel, or set DRIVE_FOLDER in the first cell.")


def in_colab() -> bool:
    return "google.colab" in sys.modules


def open_notebook() -> bytes | None:
    """The notebook as the browser shows it, or None if Colab does not give it."""
    try:
        message = importlib.import_module("google.colab._message")
        return json.dumps(message.blocking_request("get_ipynb", request="", timeout_sec=30)["ipynb"]).encode()
    except Exception:  # The request is widely used but undocumented, so it may fail in any way.
        return None


def download(path: Path) -> None:
    importlib.import_module("google.colab.files").download(str(path))
