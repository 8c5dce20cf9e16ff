"""Keeping a `print` that runs at every batch from flooding a cell."""

import io
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import TextIO

from nnlm_lab.language import _

MAX_LINES, MAX_CHARACTERS = 20, 2000


class FewPrints:
    """Lets through the first lines of all that is printed inside `limit()`, however often that is entered."""

    def __init__(self) -> None:
        self._shown, self._is_full = "", False

    @contextmanager
    def limit(self) -> Iterator[None]:
        with redirect_stdout(_Stream(self, sys.stdout)), redirect_stderr(_Stream(self, sys.stderr)):
            yield

    def write(self, text: str, stream: TextIO) -> None:
        if self._is_full:
            return
        fits = "".join((self._shown + text)[:MAX_CHARACTERS].splitlines(keepends=True)[:MAX_LINES])
        stream.write(part := fits[len(self._shown) :])
        self._shown, self._is_full = fits, part != text
        if self._is_full:
            note = _(
                "Your functions print at every batch, so the rest is hidden. Printing also slows training."
            )
            stream.write(f"\n{note}\n")


class _Stream(io.StringIO):
    def __init__(self, prints: FewPrints, stream: TextIO) -> None:
        super().__init__()
        self._prints, self._stream = prints, stream

    def write(self, text: str) -> int:
        self._prints.write(text, self._stream)
        return len(text)
