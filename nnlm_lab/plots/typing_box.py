"""A box to type a context into, with the prediction below it."""

import html
from collections.abc import Callable, Sequence

from nnlm_lab.errors import KitError
from nnlm_lab.language import _
from nnlm_lab.plots.style import BLUE


def prediction_box(predict: Callable[[str], Sequence[tuple[str, float]]], context: str) -> None:
    """Show `predict(text)`, a list of (word, probability), at every keystroke."""
    import ipywidgets
    from IPython.display import display

    box = ipywidgets.Text(context, description=_("Context"))
    result = ipywidgets.HTML()

    def update(change: object = None) -> None:
        try:
            result.value = f"<table>{''.join(_bar(*pair) for pair in predict(box.value))}</table>"
        except KitError as error:
            result.value = html.escape(str(error))

    box.observe(update, "value")
    update()
    # The plain text is for readers without a running kernel, as on GitHub.
    ranking = ", ".join(f"{word} {share:.2f}" for word, share in predict(context))
    still = _("In a running notebook, this is a box to type in.") + f"\n{context} … {ranking}"
    # Written out, as ipywidgets 7 (on Colab) has no call that returns a widget's output.
    view = {"version_major": 2, "version_minor": 0, "model_id": ipywidgets.VBox([box, result]).model_id}
    display({"application/vnd.jupyter.widget-view+json": view, "text/plain": still}, raw=True)


def _bar(word: str, share: float) -> str:
    bar = f'<div style="background:{BLUE};height:1em;width:{300 * share:.0f}px"></div>'
    return f"<tr><td>{html.escape(word)}</td><td>&nbsp;{share:.3f}&nbsp;</td><td>{bar}</td></tr>"
