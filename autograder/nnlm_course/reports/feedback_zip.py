"""The feedback pages in one zip, each named and packed as its student's LMS takes it back."""

import io
import json
import re
import zipfile
from collections.abc import Iterable

from nnlm_course.lms.identity import Identity
from nnlm_course.lms.systems import feedback_name


def feedback_zip(pages: Iterable[tuple[Identity, bytes]]) -> tuple[bytes, list[Identity]]:
    """The zip, and the students to whom Canvas could send no file that opens."""
    files, left_out = {}, []
    for student, page in pages:
        if not (name := feedback_name(student)):
            left_out.append(student)
        elif name.endswith(".zip"):
            files[name] = _zipped({"feedback.html": page})
        else:
            files[name] = _as_notebook(page) if name.endswith(".ipynb") else page
    return _zipped(files), left_out


def _zipped(files: dict[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def _as_notebook(page: bytes) -> bytes:
    """The page's body as one block of HTML, which an empty line would end. Styles would upset Jupyter."""
    body = page.decode().partition("<body>")[2].rpartition("</body>")[0].strip()
    cell: dict[str, object] = {
        "cell_type": "markdown",
        "metadata": {},
        "source": re.sub(r"\r?\n(?=\s*\n)", "&#10;", body),
    }
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}  # Or Jupyter asks for one.
    notebook = {"cells": [cell], "metadata": metadata, "nbformat": 4, "nbformat_minor": 4}
    return json.dumps(notebook, ensure_ascii=False).encode()
