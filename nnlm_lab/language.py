"""The sentences that a student reads. Each is whole and has named fields, so that it can be translated.

The language is that of the folder which this package came with, or the one that `speaking` chooses.
"""

import gettext
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from pathlib import Path

from nnlm_lab.errors import KitError
from nnlm_lab.files import DESCRIPTION

ENGLISH = "en"
_LOCALE = Path(__file__).with_name("locale")
_chosen: ContextVar[tuple[str, Mapping[str, str]] | None] = ContextVar("language", default=None)


def _(sentence: str, /, **fields: object) -> str:
    """The sentence with its fields filled in: `_("{name} is borrowed.", name=name)`."""
    language, own = _chosen.get() or _folders_choice()
    sentence = sentence and (own.get(sentence) or _catalogue(language).gettext(sentence))
    return sentence.format(**fields) if fields else sentence


def N_(sentence: str) -> str:
    """Mark a sentence in a constant. Pass it to `_` where it is used."""
    return sentence


@contextmanager
def speaking(language: str, sentences: Mapping[str, str] | None = None) -> Iterator[None]:
    """Choose the language for this thread. `sentences` are translations besides the kit's own."""
    _catalogue(language)  # Now, as the code inside may be forbidden to open files.
    token = _chosen.set((language, sentences or {}))
    try:
        yield
    finally:
        _chosen.reset(token)


def spoken() -> str:
    return (_chosen.get() or _folders_choice())[0]


@cache
def languages() -> list[str]:
    return [ENGLISH, *sorted({path.parent.name for path in _LOCALE.glob("*/*.mo")})]


def own_name(language: str) -> str:
    with speaking(language):
        return _("English")  # A catalogue gives the name of its own language here.


def require_language(language: str) -> None:
    if language not in languages():
        known = ", ".join(languages())
        raise KitError(_("There is no language {name!r}. There are: {known}.", name=language, known=known))


def in_each_language(sentence: str) -> list[str]:
    return [_catalogue(language).gettext(sentence) for language in languages()]


@cache
def _catalogue(language: str) -> gettext.NullTranslations:
    catalogue = gettext.NullTranslations()
    for path in sorted(_LOCALE.glob("*/*.mo")):
        if path.parent.name == language:
            with path.open("rb") as file:
                catalogue.add_fallback(gettext.GNUTranslations(file))
    return catalogue


@cache
def _folders_choice() -> tuple[str, Mapping[str, str]]:
    with suppress(OSError, ValueError, LookupError, TypeError):  # What reads the rest reports any damage.
        stored = json.loads((Path(__file__).parents[1] / DESCRIPTION).read_bytes())
        return str(stored["language"]), dict(dict(stored["sentences"]).get(stored["language"], {}))
    return ENGLISH, {}
