"""Making the one file that a student hands in."""

import io
import zipfile
from dataclasses import replace
from pathlib import Path

from nnlm_lab.answers.combining import read_files
from nnlm_lab.answers.finding import WorkFile
from nnlm_lab.answers.quiz import NotLiteral
from nnlm_lab.checker.inspecting import callers_names
from nnlm_lab.display import show
from nnlm_lab.errors import KitError
from nnlm_lab.files import write_atomically
from nnlm_lab.language import N_, _
from nnlm_lab.notebooks import colab
from nnlm_lab.student.saved_work import SavedWork
from nnlm_lab.student.unsaved import unsaved_warnings

_OTHER_TAB = N_("If one of these passed its check in another tab, save that tab, and run this again.")


def hand_in() -> None:
    """Put your saved work into one zip, and try that zip as grading will."""
    work = SavedWork.read(Path.cwd())
    kept = work.answers.kept
    if not work.answers.files and not work.answers.functions:
        reason = _("There is no notebook of the course in {folder}.", folder=work.folder)
        raise KitError(" ".join([reason, *work.problems]))
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, file in kept.items():
            archive.writestr(name, file.file.content)
    path = work.folder / f"{work.answers.assignment}-hand-in.zip"
    write_atomically(path, packed.getvalue())
    with zipfile.ZipFile(path) as archive:
        files = [WorkFile(n, archive.read(n), is_script=n.endswith(".py")) for n in archive.namelist()]
    zipped = replace(work, found=read_files(files, work.answers.asked))
    warnings = [*unsaved_warnings(work, callers_names(), zipped.verdicts), *_unearned(zipped), *zipped.gaps()]
    if warnings:
        headline = "○ " + _("{file} is made, but look at this first.", file=path.name)
    else:
        headline = "✓ " + _("Hand in {file}.", file=path.name)
    holds = _("It holds {files}, as last saved.", files=", ".join(kept))
    copies = map(str, work.answers.copy_notices)
    show("\n  ".join([headline, *warnings, holds, *copies]))
    if colab.in_colab():
        colab.download(path)


def _unearned(work: SavedWork) -> list[str]:
    answers, verdicts = work.answers, work.verdicts.values()
    computed = [name for name, value in answers.quiz.items() if isinstance(value, NotLiteral)]
    quiz = [work.quiz_verdict(name) for name in answers.quiz if name not in computed]
    lent = work.still_borrowed()
    borrowed = [name for name in answers.exercises if name in lent]
    own = [each for each in (*verdicts, *quiz) if each.name not in borrowed]
    lists = {
        N_("Not right: {names}."): [each.name for each in own if each.status == "failed"],
        N_("Not attempted: {names}."): [each.name for each in own if each.status == "unattempted"],
        N_("Borrowed, so it earns nothing: {names}."): borrowed,
        N_("Quiz questions left: {names}."): [name for name in answers.questions if name not in answers.quiz],
        N_("Not a plain number or text, so it earns nothing: {names}."): computed,
    }
    sentences = [_(sentence, names=", ".join(names)) for sentence, names in lists.items() if names]
    return [*sentences, _(_OTHER_TAB)] if sentences else []
