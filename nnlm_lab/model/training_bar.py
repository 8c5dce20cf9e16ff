"""The progress of a training run, shown as suits a terminal, a notebook or a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import partial

from tqdm import tqdm

_FORMAT = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
_REDRAW_SECONDS = 0.5
_LOG_LINES = 10

# Called with the batches done, the epoch's name and the losses.
Show = Callable[[int, str, str], None]


def training_bar(batches: int, *, quiet: bool = False) -> AbstractContextManager[Show]:
    """`with training_bar(n) as show:` gives a function to call as `show(done, title, losses)`."""
    if quiet or not batches:
        return nullcontext(lambda done, epoch, losses: None)
    # Asking IPython itself would make every command wait for its import.
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if hasattr(shell, "kernel"):
        return _in_notebook(batches)
    return _in_terminal(batches) if sys.stderr.isatty() else _in_log(batches)


@contextmanager
def _in_terminal(batches: int) -> Iterator[Show]:
    with tqdm(total=batches, bar_format=_FORMAT, mininterval=_REDRAW_SECONDS, dynamic_ncols=True) as bar:

        def show(done: int, epoch: str, losses: str) -> None:
            bar.set_description_str(epoch, refresh=False)
            bar.set_postfix_str(losses, refresh=False)
            bar.update(done - bar.n)

        yield show


@contextmanager
def _in_notebook(batches: int) -> Iterator[Show]:
    """A notebook may save every write to stderr, and shows it in red, so the bar is a display."""
    from IPython.display import display

    line, draw, drawn = "Training…", _line_maker(batches), 0.0
    output = display({"text/plain": line}, raw=True, display_id=True)

    def show(done: int, epoch: str, losses: str) -> None:
        nonlocal line, drawn
        line = draw(done, epoch, losses)
        if time.monotonic() - drawn >= _REDRAW_SECONDS:
            output.update({"text/plain": line}, raw=True)
            drawn = time.monotonic()

    try:
        yield show
    finally:
        output.update({"text/plain": line}, raw=True)


@contextmanager
def _in_log(batches: int) -> Iterator[Show]:
    draw, printed = _line_maker(batches), 0

    def show(done: int, epoch: str, losses: str) -> None:
        nonlocal printed
        if (due := done * _LOG_LINES // batches) > printed:
            print(draw(done, epoch, losses), file=sys.stderr, flush=True)
            printed = due

    yield show


def _line_maker(batches: int) -> Callable[[int, str, str], str]:
    meter, started = partial(tqdm.format_meter, bar_format=_FORMAT, ascii=" #"), time.monotonic()
    return lambda done, epoch, losses: meter(
        done, batches, time.monotonic() - started, prefix=epoch, postfix=losses
    )
