"""What is noticed while a student's files are read. A notice is data; its sentence is made last."""

from typing import NamedTuple

from nnlm_lab.language import N_, _

_SENTENCES = {
    "renamed": N_("{place} was graded as {name}.ipynb."),
    "backup": N_("{place} was graded as {name}.ipynb, though it is a backup."),
    "no_notebook": N_("There is no notebook; the answers were read from {place}."),
    "copy": N_(
        "{place} counts, and not {name}. Of copies that differ, the one that passes most checks "
        "counts, and then the newest."
    ),
    "foreign": N_("{place} belongs to {other}, not to {name}."),
    "unknown": N_("{place} is not a notebook of {name}."),
    "kit_solutions": N_("{place} is where the kit keeps its solutions, and was not graded."),
    "both_assignments": N_(
        "Both assignments are here, and {name} was read. For {other}, name its own folder."
    ),
    "encoding": N_("{place}: it has a byte-order mark or is not UTF-8."),
    "large": N_("{place}: it is very large ({name} MB); its outputs were ignored."),
    "cut_short": N_("{place}: the file is cut short or damaged, but all its cells are whole."),
    "no_metadata": N_("{place}: its metadata is lost, so answers were found by name."),
    "other_file": N_("{place}: the answer to {name} was found here, not in {other}."),
    "retyped": N_("{place}: the answer to {name} was no longer in a code cell."),
    "retyped_helper": N_("{place}: it holds code that an answer needs, but was no longer a code cell."),
    "defined_twice": N_("{place}: {name} is defined here, and in another cell too."),
    "other_cell": N_("{place}: the answer to {name} was found outside its answer cell."),
    "no_check": N_(
        "{place}: the check of {name} is missing. `from nnlm_lab import update; update()` brings it back."
    ),
    "below_check": N_("{place}: the answer to {name} stands below its check."),
    "syntax_error": N_("{place}: a syntax error was kept from spoiling other answers."),
    "stop": N_("{place}: its call of {name}() was not run."),
    "no_import": N_("{place}: `{name}` was missing."),
}


class Notice(NamedTuple):
    """`code` says what happened, and `place` in which file or cell."""

    code: str
    place: str
    name: str = ""
    other: str = ""

    def __str__(self) -> str:
        return _(_SENTENCES[self.code], **self._asdict())
