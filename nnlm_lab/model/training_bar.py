"""The progress of a training run, shown as suits a terminal, a notebook or a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial
from typing import TextIO

from tqdm import tqdm

from nnlm_lab import display
from nnlm_lab.language import _
from nnlm_lab.model.threads import blas_on_free_cores

_FORMAT = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
_REDRAW_SECONDS = 0.5
_LOG_LINES = 10

# Called after each batch with the batches done, the epoch's name and the losses.
Show = Callable[[int, str, str], None]


def training_bar(batches: int, start: int = 0, *, quiet: bool = False) -> AbstractContextManager[Show]:
    """Gives a function to call as `show(done, title, losses)`. `start` batches are done already."""
    if quiet or not batches:
        return nullcontext(lambda done, epoch, losses: None)
    if display.in_notebook():
        return _in_notebook(batches, start)
    return _in_terminal(batches, start) if sys.stderr.isatty() else _in_log(batches, start)


@contextmanager
def training_progress(steps: int) -> Iterator[Show]:
    """For a loop of your own. Call what it gives after each step: `show(steps_done, title, losses)`."""
    with blas_on_free_cores() as follow_load, training_bar(steps) as draw:

        def show(done: int, title: str, losses: str) -> None:
            follow_load()
            draw(done, title, losses)

        yield show


def tell_beside_bar(text: str, stream: TextIO) -> None:
    if display.in_notebook():
        display.show(text)
    else:
        tqdm.write(text, file=stream)


@contextmanager
def _in_terminal(batches: int, start: int) -> Iterator[Show]:
    with tqdm(
        total=batches, initial=start, bar_format=_FORMAT, mininterval=_REDRAW_SECONDS, dynamic_ncols=True
    ) as bar:

        def show(done: int, epoch: str, losses: str) -> None:
            bar.set_description_str(epoch, refresh=False)
            bar.set_postfix_str(losses, refresh=False)
            bar.update(done - bar.n)

        yield show


@contextmanager
def _in_notebook(batches: int, start: int) -> Iterator[Show]:
    """A notebook may save every write to stderr, and shows it in red, so the bar is a display."""
    from IPython.display import display

    draw, drawn, latest = _line_maker(batches, start), float("-inf"), (start, _("Training…"), "")

    def text() -> dict[str, str]:
        done, epoch, losses = latest
        return {"text/plain": f"{draw(done, epoch, '')}\n{losses}"}

    output = display(text(), raw=True, display_id=True)

    def show(done: int, epoch: str, losses: str) -> None:
        nonlocal latest, drawn
        latest = done, epoch, losses
        if time.monotonic() - drawn >= _REDRAW_SECONDS:
            output.update(text(), raw=True)
            drawn = time.monotonic()

    try:
        yield show
    finally:
        output.update(text(), raw=True)


@contextmanager
def _in_log(batches: int, start: int) -> Iterator[Show]:
    draw, printed, log = _line_maker(batches, start), start * _LOG_LINES // batches, sys.stderr

    def show(done: int, epoch: str, losses: str) -> None:
        nonlocal printed
        if (due := done * _LOG_LINES // batches) > printed:
            print(draw(done, epoch, losses), file=log, flush=True)
            printed = due

    yield show


def _line_maker(batches: int, start: int) -> Callable[[int, str, str], str]:
    meter, started = (
        partial(tqdm.format_meter, bar_format=_FORMAT, ascii=" #", initial=start),
        time.monotonic(),
    )
    return lambda done, epoch, losses: meter(
        done, batches, time.monotonic() - started, prefix=epoch, postfix=losses
    )
