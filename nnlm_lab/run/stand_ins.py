"""What a notebook gets in place of training, plots, the keyboard and the shell, when it is run here."""

import contextlib
import importlib
import io
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator, MutableMapping
from inspect import Parameter, Signature
from types import ModuleType
from typing import Any

import numpy as np

import nnlm_lab
from nnlm_lab.checker.observing import UNDER_TEST, Borrowed
from nnlm_lab.language import N_, _
from nnlm_lab.run.guard import SECRET_PACKAGES

Function = Callable[..., Any]

_PLOTS = ("nnlm_lab.plots", "nnlm_lab.plots.experiments", "nnlm_lab.plots.comparison")
_IDLE_CALLS = ("hint", "progress", "hand_in", "update", "solution", "ready")
_IDLE_MAGICS = {"matplotlib", "timeit", "debug", "autoreload", "load_ext", "config"}
_IDLE_MAGICS |= {"pip", "conda", "pinfo", "pinfo2"}
_AS_DECLARED = N_("in grading, {name} takes exactly {parameters}")


class NotRun(Exception):
    """Stands for the result of what is not run here."""


class _Anything:
    """Takes any call, and has any attribute."""

    __path__: list[str] = []

    def __call__(self, *args: Any, **kwargs: Any) -> "_Anything":
        return self

    def __getattr__(self, name: str) -> "_Anything":
        if name.startswith("__"):
            raise AttributeError(name)
        return self


class _Discard(io.StringIO):
    def write(self, text: str) -> int:
        return len(text)


class _NoReference:
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        if name in SECRET_PACKAGES:
            raise ImportError(_("an answer may not import {name}, which holds the solutions", name=name))


def nothing(*args: Any, **kwargs: Any) -> None:
    pass


@contextlib.contextmanager
def stand_ins(check: Function, earlier_answers: Function, borrow: Function) -> Iterator[None]:
    """In the block nothing is printed, trained or drawn by the kit, and the solutions cannot be imported."""
    calls: dict[str, Any] = dict.fromkeys(_IDLE_CALLS, nothing)
    calls |= {"check": check, "earlier_answers": earlier_answers, "borrow": borrow, "train": _no_training}
    calls |= {"my_functions": lambda **options: contextlib.nullcontext(), "plots": _Anything()}
    secret = [name for name in sys.modules if name.partition(".")[0] in SECRET_PACKAGES]
    hidden = {name: sys.modules.pop(name) for name in secret}
    sys.meta_path.insert(0, finder := _NoReference())
    try:
        with (
            replaced(vars(nnlm_lab), calls),
            replaced(sys.modules, dict.fromkeys(_PLOTS, calls["plots"])),
            contextlib.redirect_stdout(_Discard()),
            contextlib.redirect_stderr(_Discard()),
            warnings.catch_warnings(action="ignore"),
        ):
            yield
    finally:
        sys.meta_path.remove(finder)
        sys.modules.update(hidden)


def starting_names(module: ModuleType, note: Callable[[BaseException], None]) -> dict[str, Any]:
    """What Jupyter gives a notebook, and what its first cell would, if that was lost."""
    names = {name: getattr(nnlm_lab, name) for name in ("check", "earlier_answers", "my_functions")}
    names |= {"np": np, "get_ipython": lambda: _Shell(module, note), "display": nothing}
    return names | {"input": _no_keyboard, "breakpoint": nothing, "exit": sys.exit, "quit": sys.exit}


def borrowed(name: str) -> Function:
    def stand_in(*args: Any, **kwargs: Any) -> None:
        raise Borrowed if UNDER_TEST.get() == name else NotImplementedError(name)

    stand_in.__name__ = name
    return stand_in


def as_declared(name: str, function: Function, parameters: list[str]) -> Function:
    """For an earlier week's answer. Grading has the solution in its place, which takes only these."""
    declared = Signature([Parameter(each, Parameter.POSITIONAL_OR_KEYWORD) for each in parameters])

    def call(*args: Any, **kwargs: Any) -> Any:
        try:
            arguments = declared.bind(*args, **kwargs).args
        except TypeError:
            raise TypeError(_(_AS_DECLARED, name=name, parameters=", ".join(parameters))) from None
        return function(*arguments)

    return call


@contextlib.contextmanager
def replaced(mapping: MutableMapping[str, Any], values: dict[str, Any]) -> Iterator[None]:
    before = {key: mapping[key] for key in values if key in mapping}
    mapping.update(values)
    try:
        yield
    finally:
        for key in values:
            mapping.pop(key, None)
        mapping.update(before)


def _no_training(*args: Any, **kwargs: Any) -> Any:
    return importlib.import_module("nnlm_lab.model.training").History()


def _no_keyboard(*args: Any) -> None:
    raise EOFError(_("nobody can type here"))


class _Shell:
    """What `get_ipython()` gives. IPython itself is imported only for a magic that may matter."""

    def __init__(self, module: ModuleType, note: Callable[[BaseException], None]) -> None:
        self._module, self._note = module, note

    def system(self, command: str) -> None:
        self._note(NotRun(_("shell commands are not run")))

    def getoutput(self, command: str) -> None:
        raise NotRun(_("shell commands are not run"))

    def run_line_magic(self, name: str, line: str) -> Any:
        with self._ipython(name) as shell:
            return shell.run_line_magic(name, line)

    def run_cell_magic(self, name: str, line: str, cell: str) -> Any:
        with self._ipython(name) as shell:
            return shell.run_cell_magic(name, line, cell)

    @contextlib.contextmanager
    def _ipython(self, magic: str) -> Iterator[Any]:
        """IPython, on this notebook's names. In a kernel it is the kernel's own, and is put back after."""
        if magic in _IDLE_MAGICS:
            yield _Anything()
            return
        from IPython.core.interactiveshell import InteractiveShell
        from traitlets.config import Config

        with replaced(sys.modules, {"__main__": self._module}):  # A new shell takes that name.
            config = Config(HistoryManager={"enabled": False})
            shell: Any = InteractiveShell.instance(config=config, ipython_dir=tempfile.mkdtemp())
        names = vars(self._module)
        own = {"user_module": self._module, "user_ns": names, "get_local_scope": lambda depth: names}
        own |= {"system": self.system, "getoutput": self.getoutput, "events": _Anything()}
        own |= {"enable_matplotlib": lambda gui=None: (gui, "agg"), "enable_gui": nothing}
        with contextlib.ExitStack() as stack:
            for name, value in own.items():
                stack.callback(setattr, shell, name, getattr(shell, name))
                setattr(shell, name, value)
            stack.callback(importlib.invalidate_caches)  # It may have written a module.
            yield shell
