"""Naming the import, file or command that failed on the way to an answer."""

import re
from dataclasses import replace
from typing import Any

from nnlm_lab.checker.verdict import Verdict
from nnlm_lab.language import _
from nnlm_lab.run.notebook import Failure

MISSING_LIBRARY, OUTSIDE = "missing_library", "outside_failure"
_FILE_ERRORS = ("FileNotFoundError", "PermissionError")
_MAX_CHARACTERS = 300


def with_failures(verdict: Verdict, error: dict[str, Any], reported: list[Any], code: str) -> Verdict:
    """A failure is the cause if it is the `error` that the answer raised. Any other is only evidence.

    A cause reaches the student's feedback, so it quotes nothing but their `code`: running code could spell
    a hidden case.
    """
    failures = [Failure(*map(str, each)) for each in reported if isinstance(each, list) and len(each) == 3]
    own = next((each for each in failures if each.error == error.get("text")), None)
    if error.get("type") == "NameError":
        own = next((each for each in failures if each.line.endswith("import *")), None)
    text = own.error if own else error.get("text", "")
    others = tuple(_told(each) for each in failures if each is not own)[-2:]
    evidence = (_told(own) if own else f"{error.get('type')}: {text}", *others)
    if module := re.fullmatch(r"No module named '(\w+)'", text):
        general = _("it needs a module that is not installed here.")
        named = _("it needs the module `{module}`, which is not installed here.", module=module[1])
        advice = _("Check its spelling. Every answer can be written with NumPy alone.")
        cause = named if module[1] in code else general
        return Verdict(verdict.name, "failed", cause, evidence, advice, MISSING_LIBRARY, general=general)
    if own or error.get("type") in _FILE_ERRORS:
        cause = general = _("it needs something that grading does not have.")
        files = re.findall(r"[^\s'\"/\\,]+\.\w+", text) if error.get("type") in _FILE_ERRORS else []
        if file := next((each for each in files if each in code), None):
            cause = _("it needs the file `{file}`, which grading does not have.", file=file)
        elif own and own.line in code:
            cause = _("it needs `{line}`, which cannot run in grading.", line=own.line[:_MAX_CHARACTERS])
            evidence = (_("In {place}: {cause}", place=own.file, cause=text[:_MAX_CHARACTERS]), *others)
        advice = _(
            "Grading has only your notebooks, your .py files and the course's data. "
            "It has no keyboard and no network, runs no shell command, and does not wait for slow cells."
        )
        return Verdict(verdict.name, "failed", cause, evidence, advice, OUTSIDE, general=general)
    may_matter = verdict.status == "failed" and verdict.mistake in (None, "undefined_name")
    return replace(verdict, evidence=(*verdict.evidence, *others)) if may_matter else verdict


def _told(failure: Failure) -> str:
    file, line, error = failure
    told = _("In {place}, `{line}` failed: {error}.", place=file, line=line, error=error.rstrip("."))
    return told[:_MAX_CHARACTERS]
