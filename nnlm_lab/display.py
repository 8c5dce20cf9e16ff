"""Showing the checker's words, in a notebook or a terminal."""

import html
import sys

# Only the bar and a faint tint carry colour. The text keeps the theme's own, so it reads in light and dark.
_COLOURS = {"✓": "#009E73", "✗": "#D55E00", "○": "#888888"}
_OTHER_COLOUR = "#0072B2"
_LINE = "background:none;margin:0;white-space:pre-wrap;padding:0 0 0 4ch;text-indent:-4ch;word-break:normal"


def in_notebook() -> bool:
    ipython = sys.modules.get("IPython")  # Importing it would make every command wait.
    return bool(ipython and hasattr(ipython.get_ipython(), "kernel"))


def show(text: str, markdown: str = "") -> None:
    """Show text, coloured by the mark that it starts with, or else as the {} of a Markdown template."""
    if not in_notebook():
        encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
        print(text.encode(encoding, "replace").decode(encoding))
        return
    ipython = sys.modules["IPython"]
    if markdown:
        ipython.display.display({"text/plain": text, "text/markdown": markdown.format(text)}, raw=True)
        return
    colour = _COLOURS.get(text[:1], _OTHER_COLOUR)
    headline, *details = html.escape(text).split("\n")
    lines = "".join(f'<pre style="{_LINE}">{line}</pre>' for line in [f"<b>{headline}</b>", *details])
    page = f'<div style="border-left:4px solid {colour};background:{colour}1a;padding:6px 10px">{lines}</div>'
    ipython.display.display({"text/plain": text, "text/html": page}, raw=True)
