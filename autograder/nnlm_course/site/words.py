"""The site's own text, in the language that is being spoken."""

from html import escape

from nnlm_course.site.folders import Folder
from nnlm_lab.language import _
from nnlm_lab.model.weights import Model

_EXAMPLE = ["life", "in", "new"]


def title() -> str:
    return _("Predict the next word")


def words() -> dict[str, str]:
    """For the template and the script, which fills in the fields."""
    return {
        "kept": _(
            "Your answers are kept in this browser only. Download them to keep a copy, to go on in "
            "JupyterLab or to hand in."
        ),
        "results": _(
            "Only the blanks run here, and buttons take the place of check(), hint() and solution(). "
            "Figures and results come from a run of the solved notebook. To train your own model, use "
            "JupyterLab."
        ),
        "download": _("Download the folder with my answers"),
        "downloaded": _("Unpack the zip. Its README.md says how to open the notebooks, and how to hand in."),
        "loading": _("Starting Python. The first time, this downloads about 20 MB."),
        "working": _("Working…"),
        "failed": _(
            "Python could not run here. Your answers are not lost. Try again. The error was: {error}"
        ),
        "not_kept": _("This browser does not keep your answers. Download them before you leave this page."),
        "write_first": _("Write your own answer first."),
        "sure": _("Replace your answer with the blank?"),
        "unknown": _("The model does not know the word “{word}”. Its words are listed below."),
        "count": _("Type {size} words, with spaces between them."),
        "light": _("Switch to light"),
        "dark": _("Switch to dark"),
    }


def first_page(folders: list[Folder], model: Model | None) -> str:
    parts = [
        f"# {title()}",
        _(
            "Build a neural network that predicts the next word. Fill in each blank here, with nothing to "
            "install, and a checker tells you what is wrong and why."
        ),
    ]
    if model:
        known = model.context_size == len(_EXAMPLE) and set(_EXAMPLE) <= set(model.vocab)
        example = " ".join(_EXAMPLE if known else model.vocab[: model.context_size])
        label = _("Type {size} words, and the trained network predicts the next:", size=model.context_size)
        parts.append(
            f'<div data-search-exclude><p><label for="context">{label}</label></p>'
            f'<input id="context" value="{escape(example)}" autocapitalize="off">'
            '<pre id="prediction" role="status"></pre>'
            f"<details><summary>{_('The words that it knows')}</summary>"
            f"<p>{escape(' '.join(sorted(model.vocab)))}</p></details></div>"
        )
    about = {
        "classic": _(
            "Five blanks with four options each, as in Hinton's original. It shows most of the answers to "
            "from_scratch, so choose between the two first."
        ),
        "from_scratch": _("Write every function of the network, after an optional warm-up."),
        "transformer": _("The sequel: automatic gradients, attention and a small GPT."),
    }
    parts.append(f"## {_('Assignments')}")
    for each in (folder.assignment for folder in folders):
        text = about.get(each.name, "") if len(folders) > 1 else ""
        parts.append(f"[**`{each.name}`**](<{each.name}/{min(each.notebooks)}.md>) {text}")
    return "\n\n".join([*parts, words()["kept"]])
