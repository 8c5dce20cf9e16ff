"""Notebook 5.

In the wrong forms, a and b are two words' vectors, E is the table and p a column of probabilities.
"""

import itertools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

import nnlm_ref as ref
from nnlm_course.exercises.declaration import Exercise, Function, mistake
from nnlm_course.exercises.inputs import Call, Draw, Sample, with_large
from nnlm_lab.arrays import Array

Ranking = list[tuple[str, float]]

_MANY_WORDS = 300


def _samples(draw: Draw) -> tuple[Sample, Sample]:
    return replace(draw.main, D=3, C=2), replace(draw.other, D=4, C=2)


def _table(s: Sample) -> Array:
    """Rows of very different lengths, no two of them nearly as far from a third."""
    while True:
        table = (s.values(s.V, s.D) * s.fixed.uniform(0.3, 3, (s.V, 1))).round(2)
        distances = np.sort(np.linalg.norm(table[:, None] - table, axis=2))
        if np.diff(distances).min() > 1e-3:
            return table


def _long_case(
    draw: Draw, arguments: Callable[[np.random.Generator, list[str]], tuple[Any, ...]]
) -> list[Call]:
    """On some processors np.argpartition happens to sort up to 256 numbers, so one ranking is longer."""
    vocab = [f"w{number}" for number in range(_MANY_WORDS)]
    s = draw.main
    return [] if s.hidden else [s.edge("long", *arguments(s.rng, vocab), _MANY_WORDS - 10)]


def _cosine(a: Array, b: Array) -> float:
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def _distance_cases(draw: Draw) -> list[Call]:
    def arguments(s: Sample, first: int, second: int) -> tuple[Any, ...]:
        vocab = s.vocab()
        return vocab[first], vocab[second], _table(s), vocab

    main, other = _samples(draw)
    word, _, table, vocab = arguments(main, 5, 5)
    calls = [
        main.call(*arguments(main, 1, 4)),
        other.call(*arguments(other, -1, 2)),
        main.call(*arguments(main, 3, 2)),
        main.edge("first word", *arguments(main, 0, 3)),
        main.edge("first word", *arguments(main, 2, 0)),
        main.edge("same word", word, word, (table * 4).round() / 4, vocab),  # Quarters square exactly.
    ]
    return with_large(calls, 2)


def _between(measure: Callable[[Array, Array], Any]) -> Function:
    return lambda word1, word2, E, vocab: measure(E[vocab.index(word1)], E[vocab.index(word2)])


WORD_DISTANCE = Exercise(
    ref.word_distance,
    returns="one number",
    cases=_distance_cases,
    hints=(
        "A word's place in vocab is its row in the table. A list's index method finds that place.",
        "The distance is the length of the difference between the two rows, as in Pythagoras' theorem.",
        "The rows (1, 5) and (4, 1) differ by (-3, 4). The squares sum to 25, so the distance is 5.",
    ),
    mistakes=[
        mistake(
            "root_missing",
            "this is the squared distance.",
            "It ranks words the same way, but it is not their distance.",
            _between(lambda a, b: np.sum((a - b) ** 2)),
        ),
        mistake(
            "summed_before_squaring",
            "the differences are summed before they are squared, so they cancel.",
            "Each feature must count, whichever way it differs.",
            _between(lambda a, b: abs(np.sum(a - b))),
            _between(lambda a, b: np.sum(a - b) ** 2),
            _between(lambda a, b: np.sum(a - b)),
        ),
        mistake(
            "lengths_subtracted",
            "the two vectors' lengths are subtracted.",
            "Vectors of one length can still lie far apart. Subtract the vectors first.",
            _between(lambda a, b: abs(np.linalg.norm(a) - np.linalg.norm(b))),
            _between(lambda a, b: np.linalg.norm(a) - np.linalg.norm(b)),
        ),
        mistake(
            "city_block",
            "this is the sum of the differences' sizes, the city-block distance.",
            "The Euclidean distance takes one root, of the whole sum.",
            _between(lambda a, b: np.abs(a - b).sum()),
        ),
        mistake(
            "not_euclidean",
            "it uses a dot product or a cosine.",
            "Those are common for word vectors, but this course, like the original, "
            "uses the Euclidean distance.",
            _between(np.dot),
            _between(_cosine),
            _between(lambda a, b: 1 - _cosine(a, b)),
        ),
        mistake(
            "other_distance",
            "this is another distance: the largest difference, or that of vectors scaled to length 1.",
            "The Euclidean distance uses every feature, of the rows as they are.",
            _between(lambda a, b: abs(a - b).max()),
            _between(lambda a, b: np.linalg.norm(a / np.linalg.norm(a) - b / np.linalg.norm(b))),
        ),
        mistake(
            "ids_compared",
            "it compares the words' ids, not their vectors.",
            "An id only says in which row of the table the vector is.",
            lambda w1, w2, E, vocab: abs(vocab.index(w1) - vocab.index(w2)),
        ),
        mistake(
            "halved_not_rooted",
            "the sum of squares is halved, where its root should be taken.",
            "A power binds more tightly than a division, so a fraction as an exponent needs brackets.",
            _between(lambda a, b: np.sum((a - b) ** 2) ** 1 / 2),
        ),
        mistake(
            "columns_looked_up",
            "it picks columns of the table.",
            "The table has one row per word.",
            lambda w1, w2, E, vocab: np.linalg.norm(E[:, vocab.index(w1)] - E[:, vocab.index(w2)]),
        ),
        mistake(
            "vectors_added",
            "the two vectors are added.",
            "A word must be at distance 0 from itself.",
            _between(lambda a, b: np.linalg.norm(a + b)),
        ),
        mistake(
            "mean_of_squares",
            "the squares are averaged, not summed.",
            "A length does not divide by D.",
            _between(lambda a, b: np.sqrt(np.mean((a - b) ** 2))),
        ),
        mistake(
            "not_reduced",
            "it returns one number for each feature.",
            "They have to be combined into one length.",
            _between(lambda a, b: a - b),
            _between(lambda a, b: abs(a - b)),
            _between(lambda a, b: (a - b) ** 2),
        ),
        mistake(
            "shifted_twice",
            "it reads the rows before the two words' own.",
            "A place in vocab already counts from 0.",
            lambda w1, w2, E, vocab: ref.word_distance(w1, w2, np.roll(E, 1, axis=0), vocab),
        ),
    ],
)


def _nearest_cases(draw: Draw) -> list[Call]:
    def arguments(s: Sample, place: int, k: int) -> tuple[Any, ...]:
        vocab = s.vocab()
        return vocab[place], _table(s), vocab, k

    def on_a_spiral(rng: np.random.Generator, vocab: list[str]) -> tuple[Any, ...]:
        steps = rng.permutation(len(vocab))
        table = (steps > 0) * (1 + steps / 50) * np.array([np.cos(steps), np.sin(steps)]) + 0.5
        return vocab[steps.argmin()], np.ascontiguousarray(table.T.round(3)), vocab

    main, other = _samples(draw)
    calls = [
        main.call(*arguments(main, 2, 3)),
        other.call(*arguments(other, -1, 1)),
        main.call("there", _table(main), ["the", "there", "therefore", *main.vocab()[3:]], main.V - 1),
        main.edge("first word", *arguments(main, 0, 3)),
        *_long_case(draw, on_a_spiral),
    ]
    return with_large(calls, 1)


def _from_all(choose: Callable[[Ranking, int], Any]) -> Function:
    """A result chosen from all the words in order of distance, the word itself first."""
    return lambda word, E, vocab, k: choose([(word, 0.0), *ref.nearest_words(word, E, vocab, len(vocab))], k)


def _ranked_by(measure: Callable[[Array, Array], float], *, largest_first: bool = False) -> Function:
    def nearest(word: str, E: Array, vocab: list[str], k: int) -> Ranking:
        pairs = [
            (other, measure(E[vocab.index(word)], E[i])) for i, other in enumerate(vocab) if other != word
        ]
        return sorted(pairs, key=lambda pair: pair[1], reverse=largest_first)[:k]

    return nearest


def _by_dot_product(word: str, E: Array, vocab: list[str], k: int) -> Ranking:
    products = E @ E[vocab.index(word)]
    return [(vocab[i], products[i]) for i in np.argsort(-products)[1 : k + 1]]


def _row_deleted(word: str, E: Array, vocab: list[str], k: int) -> Ranking:
    others = [other for other in vocab if other != word]
    return [(vocab[others.index(other)], far) for other, far in ref.nearest_words(word, E, vocab, k)]


NEAREST_WORDS = Exercise(
    ref.nearest_words,
    returns="a list of k pairs (word, distance)",
    parts=("word", "distance"),
    cases=_nearest_cases,
    words={"items": "words"},
    hints=(
        "First find the distance from this word to every word, itself included.",
        "np.argsort gives places in rising order of value. Which word is always nearest? Leave it out "
        "before you count k.",
        'On a line, let "a" be at 0, "b" at 5, "c" at 1 and "d" at 7. The two nearest to "b" are ("d", '
        '2) and ("c", 4).',
    ),
    mistakes=[
        mistake(
            "itself_included",
            "the word is listed as its own nearest neighbour.",
            "It is always at distance 0. Leave it out.",
            _from_all(lambda ranked, k: ranked[:k]),
            _from_all(lambda ranked, k: ranked[: k + 1]),
        ),
        mistake(
            "substring_test",
            "a word is left out because it is part of another.",
            "For strings, `in` looks for a part. Compare them whole.",
            lambda w, E, vocab, k: [p for p in ref.nearest_words(w, E, vocab, len(E)) if p[0] not in w][:k],
            lambda w, E, vocab, k: [p for p in ref.nearest_words(w, E, vocab, len(E)) if w not in p[0]][:k],
        ),
        mistake(
            "one_too_few",
            "it gives k - 1 words.",
            "Leave the word itself out first, and count k after that.",
            _from_all(lambda ranked, k: ranked[1:k]),
        ),
        mistake(
            "nearest_skipped",
            "the nearest word is skipped.",
            "The word itself is left out twice.",
            _from_all(lambda ranked, k: ranked[2 : k + 2]),
        ),
        mistake(
            "first_word_dropped",
            "it leaves out the first word of vocab, not the word itself.",
            "The word itself comes first only after the sorting.",
            lambda w, E, vocab, k: _from_all(lambda ranked, k: [p for p in ranked if p[0] != vocab[0]][:k])(
                w, E, vocab, k
            ),
        ),
        mistake(
            "farthest_first",
            "it gives the farthest words.",
            "A small distance means near.",
            _from_all(lambda ranked, k: ranked[:0:-1][:k]),
            _from_all(lambda ranked, k: ranked[::-1][1 : k + 1]),
            _from_all(lambda ranked, k: ranked[-k:]),
        ),
        mistake(
            "not_euclidean",
            "it ranks by a dot product, a cosine or the city-block distance.",
            "Those are valid measures, but this course, like the original, uses the Euclidean distance.",
            _ranked_by(np.dot, largest_first=True),
            _ranked_by(_cosine, largest_first=True),
            _ranked_by(lambda a, b: 1 - _cosine(a, b)),
            _ranked_by(lambda a, b: np.abs(a - b).sum()),
            _by_dot_product,
        ),
        mistake(
            "root_missing",
            "the distances are squared.",
            "Give the distances themselves.",
            _ranked_by(lambda a, b: np.sum((a - b) ** 2)),
        ),
        mistake(
            "not_sorted_by_distance",
            "the words are not sorted by their distance.",
            "Pairs sort by their first member, unless you give a key. sorted() makes a new list.",
            _from_all(lambda ranked, k: sorted(ranked[1:])[:k]),
            lambda w, E, vocab, k: [(v, ref.word_distance(w, v, E, vocab)) for v in vocab if v != w][:k],
        ),
        mistake(
            "words_not_sorted_along",
            "the distances are sorted, but the words stay in the order of vocab.",
            "Sorting the values loses their places. Each word must move with its distance.",
            lambda w, E, vocab, k: [
                (vocab[i + 1], p[1]) for i, p in enumerate(ref.nearest_words(w, E, vocab, k))
            ],
        ),
        mistake(
            "places_shifted",
            "words after the query get their neighbours' names.",
            "Once a row is deleted, places in the table no longer match places in vocab.",
            _row_deleted,
        ),
        mistake(
            "words_only",
            "the words come without their distances.",
            "Each item is a pair.",
            _from_all(lambda ranked, k: [word for word, _ in ranked[1 : k + 1]]),
        ),
        mistake(
            "pair_swapped",
            "each pair has the distance first.",
            "The word comes first.",
            _from_all(lambda ranked, k: [pair[::-1] for pair in ranked[1 : k + 1]]),
        ),
        mistake(
            "ids_for_words",
            "it gives ids in place of words.",
            "Look them up in vocab.",
            lambda word, E, vocab, k: [
                (vocab.index(w), far) for w, far in ref.nearest_words(word, E, vocab, k)
            ],
        ),
    ],
)


def _five_decimals(weights: Array) -> Array:
    """A column of probabilities with five decimals, as the original prints them. Rounding to five is fine."""
    column = (weights / weights.sum()).round(5)
    column[column.argmax()] += 1 - column.sum()
    return column.round(5)[:, None]


def _prediction_cases(draw: Draw) -> list[Call]:
    def arguments(s: Sample, best: int, k: int) -> tuple[Any, ...]:
        column = _five_decimals(s.probabilities()[:, 0])
        return np.roll(column, best - column.argmax()), s.vocab(), k

    main, other = draw.main, draw.other
    with_zero = _five_decimals(main.probabilities()[:, 0] * (np.arange(main.V) != 3))
    return [
        main.call(*arguments(main, 2, 3)),
        other.call(*arguments(other, -1, 1)),
        main.call(*arguments(main, 4, main.V)),
        main.edge("first word", *arguments(main, 0, 2)),
        main.edge("zeros", with_zero, main.vocab(), main.V),
        *_long_case(draw, lambda rng, vocab: (_five_decimals(rng.permutation(len(vocab)) + 50), vocab)),
    ]


def _from_ranking(choose: Callable[[Ranking, int], Any]) -> Function:
    return lambda p, vocab, k: choose(ref.top_predictions(p, vocab, len(vocab)), k)


TOP_PREDICTIONS = Exercise(
    ref.top_predictions,
    returns="a list of k pairs (word, probability)",
    parts=("word", "probability"),
    cases=_prediction_cases,
    words={"items": "words"},
    hints=(
        "The probabilities are a column, (V, 1). Sorting works along the last axis, so make them flat first.",
        "np.argsort gives places in rising order of value, and you want them falling. Use one place for "
        "both the word and its probability.",
        'With the probabilities (0.2, 0.7, 0.1) for "a", "b" and "c", the top two are ("b", '
        '0.7) and ("a", 0.2).',
    ),
    mistakes=[
        mistake(
            "least_likely",
            "it gives the least likely words.",
            "Sorting puts the smallest first.",
            _from_ranking(lambda ranked, k: ranked[::-1][:k]),
        ),
        mistake(
            "rising_order",
            "the words come in rising order.",
            "The likeliest comes first.",
            _from_ranking(lambda ranked, k: ranked[:k][::-1]),
        ),
        mistake(
            "best_skipped",
            "the likeliest word is skipped.",
            "Unlike in nearest_words, there is nothing to leave out.",
            _from_ranking(lambda ranked, k: ranked[1 : k + 1]),
            _from_ranking(lambda ranked, k: ranked[1:k]),
        ),
        mistake(
            "count_off_by_one",
            "it gives one word too many, or one too few.",
            "A slice stops before its end.",
            _from_ranking(lambda ranked, k: ranked[: k - 1]),
            _from_ranking(lambda ranked, k: ranked[: k + 1]),
        ),
        mistake(
            "sorted_along_rows",
            "it sorts within each row of the column, so it finds word 0 every time.",
            "Sorting works along the last axis, which here has length 1.",
            lambda p, vocab, k: [(vocab[0], p[0, 0])] * k,
            lambda p, vocab, k: [(vocab[0], p[0])] * k,
        ),
        mistake(
            "probability_of_another_word",
            "each word has another word's probability.",
            "Use one and the same place for a word and for its probability.",
            _from_ranking(lambda ranked, k: [(ranked[i][0], ranked[i + 1][1]) for i in range(k)]),
            _from_ranking(
                lambda ranked, k: [
                    (a[0], b[1]) for a, b in zip(ranked[:k], ranked[1:] + ranked, strict=False)
                ]
            ),
            lambda p, vocab, k: [
                (word, p[i, 0]) for i, (word, _) in enumerate(ref.top_predictions(p, vocab, k))
            ],
            _from_ranking(lambda ranked, k: [(a[0], b[1]) for a, b in itertools.pairwise(ranked[: k + 1])]),
        ),
        mistake(
            "not_sorted_by_probability",
            "the words are not sorted by their probability.",
            "Pairs sort by their first member, unless you give a key.",
            _from_ranking(lambda ranked, k: sorted(ranked, reverse=True)[:k]),
            lambda p, vocab, k: list(zip(vocab, p[:, 0], strict=True))[:k],
        ),
        mistake(
            "shifted_twice",
            "each probability is given to the word before its own.",
            "A row's number already counts from 0.",
            lambda p, vocab, k: ref.top_predictions(p, vocab[-1:] + vocab[:-1], k),
        ),
        mistake(
            "words_not_sorted_along",
            "the probabilities are sorted, but the words stay in the order of vocab.",
            "Sorting the values loses their places. Each word must move with its probability.",
            lambda p, vocab, k: list(zip(vocab, -np.sort(-p[:, 0]), strict=True))[:k],
        ),
        mistake(
            "best_repeated",
            "the likeliest word is given every time.",
            "Each place in the list needs the next word.",
            _from_ranking(lambda ranked, k: ranked[:1] * k),
        ),
        mistake(
            "softmax_again",
            "the softmax is applied again.",
            "These are already probabilities.",
            lambda p, vocab, k: ref.top_predictions(ref.softmax(p), vocab, k),
        ),
        mistake(
            "words_only",
            "the words come without their probabilities.",
            "Each item is a pair.",
            _from_ranking(lambda ranked, k: [word for word, _ in ranked[:k]]),
        ),
        mistake(
            "pair_swapped",
            "each pair has the probability first.",
            "The word comes first.",
            _from_ranking(lambda ranked, k: [pair[::-1] for pair in ranked[:k]]),
        ),
        mistake(
            "ids_for_words",
            "it gives ids in place of words.",
            "Look them up in vocab.",
            lambda p, vocab, k: [
                (vocab.index(word), share) for word, share in ref.top_predictions(p, vocab, k)
            ],
        ),
    ],
)

EXERCISES = (WORD_DISTANCE, NEAREST_WORDS, TOP_PREDICTIONS)
