"""Looking up the words that a person types, and finding examples that fit the data in use."""

import difflib
import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from nnlm_lab.arrays import Array
from nnlm_lab.errors import KitError
from nnlm_lab.language import _
from nnlm_lab.model.tokens import UNKNOWN, UNSPACED, fold, tokens

if TYPE_CHECKING:  # It needs SciPy, and the quiz is also checked in a browser.
    from nnlm_lab.model.data import Dataset

_CASES_COUNTED = 200_000


def find_word(word: str, vocab: Sequence[str]) -> str:
    """The vocabulary's spelling of a word, whatever its letter case."""
    if word in vocab:
        return word
    spellings = _spellings(vocab)
    typed = _key(word)
    if typed in spellings:
        return spellings[typed]
    close = [spellings[match] for match in difflib.get_close_matches(typed, spellings, n=5)]
    advice = (
        _("Close spellings: {words}", words=", ".join(close))
        if close
        else _("It has: {words} ...", words=" ".join(vocab[:12]))
    )
    problem = _("{word!r} is not in the vocabulary of {size} words.", word=word, size=len(vocab))
    raise KitError(f"{problem} {advice}")


def context_ids(text: str, vocab: Sequence[str], context_size: int) -> Array:
    """Typed words as an input batch of one case: (C, 1) and 0-based.

    Spaces may be left out where prose leaves them out: "no, he" and "我不知" are three words each.
    """
    typed = text.split()
    spellings = _spellings(vocab)
    words = [word for piece in typed for word in _words_in(piece, spellings)]
    if len(words) != context_size and len(typed) == context_size:
        words = typed
    ids = [[vocab.index(find_word(word, vocab))] for word in words]
    if len(ids) != context_size:
        raise KitError(
            _(
                "The model reads {size} words, but {text!r} has {count}.",
                size=context_size,
                text=" ".join(words),
                count=len(words),
            )
        )
    return np.array(ids)


def example_words(preferred: list[str], vocab: Sequence[str]) -> list[str]:
    """The preferred words, with others in place of those that the vocabulary lacks.

    The others come from its start, where `nnlm data build` puts the most frequent words.
    """
    return _examples(preferred, lambda word: find_word(word, vocab), lambda: sorted(vocab, key=_is_mark))


def example_contexts(preferred: list[str], data: "Dataset") -> list[str]:
    """The preferred contexts, with frequent ones in place of those that a model of this data cannot read."""

    def spell(text: str) -> str:
        return " ".join(data.vocab[i] for i in context_ids(text, data.vocab, data.context_size)[:, 0])

    def frequent() -> Iterable[str]:
        counts = Counter(zip(*data.train[:-1, :_CASES_COUNTED].tolist(), strict=True))
        contexts = [[data.vocab[i - 1] for i in ids] for ids, _ in counts.most_common()]
        return map(" ".join, sorted(contexts, key=lambda words: any(map(_is_mark, words))))

    return _examples(preferred, spell, frequent)


def _examples(
    preferred: list[str], spell: Callable[[str], str], others: Callable[[], Iterable[str]]
) -> list[str]:
    chosen, lacking = {}, []
    for example in dict.fromkeys(preferred):
        try:
            chosen[example] = spell(example)
        except KitError:
            lacking.append(example)
    if lacking:
        pool = list(others())
        unused = [other for other in pool if other not in chosen.values()]
        chosen.update(zip(lacking, itertools.chain(unused, itertools.cycle(pool)), strict=False))
        swaps = ", ".join(_("{new!r} for {old!r}", new=chosen[each], old=each) for each in lacking[:3])
        print(
            _(
                "This data lacks {count} of the examples, so others are used, such as {swaps}.",
                count=len(lacking),
                swaps=swaps,
            )
        )
    return [chosen[example] for example in preferred]


def _is_mark(word: str) -> bool:
    return word == UNKNOWN or not word[:1].isalpha()


@lru_cache(maxsize=4096)  # A notebook spells the same vocabulary many times.
def _key(word: str) -> str:
    """NFKC lets a typed "," find the full-width "，" of Chinese."""
    return unicodedata.normalize("NFKC", fold(word.strip()))


def _spellings(vocab: Sequence[str]) -> dict[str, str]:
    return {_key(entry): entry for entry in reversed(vocab)}


def _words_in(piece: str, spellings: dict[str, str]) -> Iterator[str]:
    """Cut text that has no spaces. In Chinese, the longest word that the vocabulary has is taken first."""
    if _key(piece) in spellings:
        yield piece
        return
    parts = tokens(piece, by_characters=True)
    longest = max(map(len, spellings)) if re.search(f"[{UNSPACED}]", piece) else 1
    while parts:
        count = next((n for n in range(longest, 1, -1) if _key("".join(parts[:n])) in spellings), 1)
        yield "".join(parts[:count])
        del parts[:count]
