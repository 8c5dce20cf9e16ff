"""Making Matplotlib draw words that its own font lacks, such as Chinese."""

import contextlib
import re
import warnings
from collections.abc import Iterable
from pathlib import Path

import matplotlib
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

from nnlm_lab.language import _

# The plain Chinese fonts of Linux, Windows and macOS, by file name. Any other font is tried after them.
_PREFERRED = re.compile(r"NotoSans(CJK|SC).*Regular|msyh\.|simhei|Hiragino Sans GB|Arial Unicode", re.I)
_PLACEHOLDERS = re.compile(r"Last ?Resort", re.I)  # These draw a box for every character.
_reported: set[str] = set()


def use_font_for(words: Iterable[str]) -> None:
    """Add installed fonts to Matplotlib's until it can draw `words`. If it cannot, say so once."""
    missing = {character for word in words for character in word if not character.isspace()}
    for family in matplotlib.rcParams["font.family"]:
        missing -= _drawn_by(font_manager.findfont(font_manager.FontProperties(family=[family])), missing)
    if missing - _reported:
        missing = _add_fonts(missing)
    if not missing:
        return
    warnings.filterwarnings("ignore", r"Glyph \d+ .*missing from|Matplotlib currently does not support")
    if not _reported:
        print(
            _(
                "No installed font has {characters}, so plots show boxes in their place. "
                "Install one that does (for Chinese: Noto Sans CJK, `apt install fonts-noto-cjk` on Linux "
                "and Colab), then restart the kernel.",
                characters=" ".join(sorted(missing)[:5]),
            )
        )
    _reported.update(missing)


def _add_fonts(missing: set[str]) -> set[str]:
    """Returns the characters still missing. Asks the system, since Matplotlib's list misses new fonts."""
    for path in sorted(font_manager.findSystemFonts(), key=_preference):
        if not missing:
            break
        # A font that is damaged, or holds only bitmaps, is of no use.
        with contextlib.suppress(OSError, RuntimeError):
            if not _PLACEHOLDERS.search(path) and (drawn := _drawn_by(path, missing)):
                font_manager.fontManager.addfont(path)
                families = [*matplotlib.rcParams["font.family"], FT2Font(path).family_name]
                matplotlib.rcParams["font.family"] = families
                missing = missing - drawn
    return missing


def _preference(path: str) -> tuple[bool, bool, str]:
    name = Path(path).name
    return not _PREFERRED.match(name), "Regular" not in name, name


def _drawn_by(path: str, characters: set[str]) -> set[str]:
    font = FT2Font(path)
    return {character for character in characters if font.get_char_index(ord(character))}
