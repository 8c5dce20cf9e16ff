"""Running notebooks inside a kernel, so that it can call their functions."""

import sys
import tempfile
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from nnlm_lab.run.guard import working_in
from nnlm_lab.run.notebook import Work, run_notebooks
from nnlm_lab.run.process import write_files


def run_here(
    work: Work, names: Collection[str], files: Mapping[str, bytes | Path]
) -> dict[str, Callable[..., Any]]:
    """Functions for this process to call. Their notebooks run in a temporary folder with these files."""
    with ExitStack() as stack:
        folder = stack.enter_context(scratch_folder(files))
        if "IPython" in sys.modules:
            from IPython.utils.capture import capture_output

            stack.enter_context(capture_output())
        stack.callback(_close_figures, but=_figures())
        stack.enter_context(working_in(folder))
        return run_notebooks(work, names)


@contextmanager
def scratch_folder(files: Mapping[str, bytes | Path]) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="nnlm-", ignore_cleanup_errors=True) as folder:
        write_files(Path(folder), files)
        yield Path(folder)


def _figures() -> set[int]:
    return set(pyplot.get_fignums()) if (pyplot := sys.modules.get("matplotlib.pyplot")) else set()


def _close_figures(but: set[int]) -> None:
    for number in _figures() - but:
        sys.modules["matplotlib.pyplot"].close(number)
