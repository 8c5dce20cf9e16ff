"""Notebook 1.

In the wrong forms, g is n-grams, x inputs, t targets, b the batch size and V the vocabulary's.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

import nnlm_ref as ref
from nnlm_course.exercises.declaration import Exercise, mistake
from nnlm_course.exercises.inputs import Call, Draw, Sample, with_repeats
from nnlm_lab.arrays import Array, Batch


def _ngram_cases(draw: Draw) -> list[Call]:
    def ngrams(s: Sample) -> tuple[Array]:
        return ((np.vstack([s.inputs(), s.targets()]) + 1).astype(np.int32),)

    as_loaded = np.asfortranarray(*ngrams(draw.main))
    late_words = 251 - ngrams(draw.main)[0]
    edges = draw.main.edge("fortran", as_loaded), draw.main.edge("late words", late_words)
    return [*draw.ordinary(ngrams, context=True), *edges]


SPLIT_NGRAMS = Exercise(
    ref.split_ngrams,
    returns="a pair: inputs (C, N) and targets (N,)",
    parts=("inputs", "targets"),
    cases=_ngram_cases,
    words={"B": "N"},
    hints=(
        "Each column is one n-gram. Which rows are the context, and which row is the word to predict?",
        "A negative index counts from the end, so you need not know C. Then mind that data.mat counts words "
        "from 1 and Python from 0, and that both results hold ids.",
        "The columns (5, 1, 9, 2) and (3, 3, 7, 1) give the input columns (4, 0, 8) and (2, 2, 6), and the "
        "targets 1 and 0.",
    ),
    mistakes=[
        mistake(
            "ids_not_shifted",
            "the ids still count from 1.",
            "Every word would use its neighbour's row of the table, and the last word would have none.",
            lambda g: (g[:-1], g[-1]),
        ),
        mistake(
            "targets_not_shifted",
            "the inputs count from 0, but the targets still count from 1.",
            "Targets are word ids too.",
            lambda g: (g[:-1] - 1, g[-1]),
        ),
        mistake(
            "inputs_not_shifted",
            "the targets count from 0, but the inputs still count from 1.",
            "Both results are word ids.",
            lambda g: (g[:-1], g[-1] - 1),
        ),
        mistake(
            "shifted_twice",
            "ids are shifted down twice.",
            "The first word becomes -1, which NumPy reads as the last row, with no error.",
            lambda g: (g[:-1] - 2, g[-1] - 2),
            lambda g: (g[:-1] - 2, g[-1] - 1),
            lambda g: (g[:-1] - 1, g[-1] - 2),
        ),
        mistake(
            "shifted_by_minimum",
            "the ids are shifted by the smallest one that occurs.",
            "The file counts from 1, whether or not word 1 is among these n-grams.",
            lambda g: (g[:-1] - g.min(), g[-1] - g.min()),
        ),
        mistake(
            "shifted_up",
            "the ids are shifted the wrong way.",
            "The file's first word, 1, must become 0.",
            lambda g: (g[:-1] + 1, g[-1] + 1),
        ),
        mistake(
            "first_word_as_target",
            "the first word of each n-gram is taken as the target.",
            "The network predicts the word that comes after the context.",
            lambda g: (g[1:] - 1, g[0] - 1),
            lambda g: (g[:-1] - 1, g[0] - 1),
        ),
        mistake(
            "split_across_cases",
            "it splits the columns, but a column is one whole n-gram.",
            "Cases are columns in this course. Words within a case are rows.",
            lambda g: (g[:, :-1] - 1, g[:, -1] - 1),
            lambda g: (g[:, :3] - 1, g[:, 3] - 1),
        ),
        mistake(
            "target_among_inputs",
            "the inputs still hold the target's row.",
            "The network would be shown the word that it has to predict.",
            lambda g: (g - 1, g[-1] - 1),
        ),
        mistake(
            "context_row_lost",
            "one row of the context is left out.",
            "A Python slice starts at 0 and stops before its end.",
            lambda g: (g[1:-1] - 1, g[-1] - 1),
            lambda g: (g[:-2] - 1, g[-1] - 1),
            lambda g: (g[1:3] - 1, g[3] - 1),
        ),
        mistake(
            "results_swapped",
            "it returns the targets first.",
            "The inputs come first.",
            lambda g: (g[-1] - 1, g[:-1] - 1),
        ),
    ],
)


def _batch_cases(draw: Draw) -> list[Call]:
    def arguments(s: Sample, count: int) -> tuple[Array, Array, int]:
        ids = s.fixed.integers(0, 90, (s.C + 1, count))
        ids[:, 1] = 0
        ids = s.renamed(ids, 90)
        return ids[:-1], ids[-1], s.B

    main, other = draw.main, draw.other
    inputs, targets, size = arguments(main, 2 * main.B + 1)
    return [
        main.call(*arguments(main, 4 * main.B + 2)),
        other.call(*arguments(other, (100 // other.B + 2) * other.B - 1)),  # Enough for a batch of 100.
        main.edge("no leftover", *arguments(main, 3 * main.B)),
        main.edge("no leftover", *arguments(draw.single, 3)),
        main.edge("no leftover", *arguments(main, main.B)),
        # Between them, the number of cases is and is not a multiple of each other count that is at hand.
        *(main.edge("few batches", *arguments(main, count)) for count in (6, 8, 9, 12)),
        main.edge("fortran", np.asfortranarray(inputs), targets, size),
    ]


def _cut(x: Array, t: Array, b: int, starts: Iterable[int]) -> list[Batch]:
    return [(x[:, start : start + b], t[start : start + b]) for start in starts]


def _strided(x: Array, t: Array, b: int) -> list[Batch]:
    count = len(t) // b
    return [(x[:, m : count * b : count], t[m : count * b : count]) for m in range(count)]


MAKE_BATCHES = Exercise(
    ref.make_batches,
    returns="a list of pairs: input_batch (C, B) and target_batch (B,)",
    parts=("input_batch", "target_batch"),
    cases=_batch_cases,
    words={"items": "batches"},
    hints=(
        "How many whole batches fit into N cases? At which case does batch m start?",
        "Cases are the columns of inputs and the entries of targets. Take the same range of cases from both.",
        "With 7 cases and a batch size of 3 there are two batches: cases 0, 1, 2 and cases 3, 4, 5. "
        "Case 6 is dropped.",
    ),
    mistakes=[
        mistake(
            "strided_batches",
            "a batch holds cases that lie far apart, not consecutive ones.",
            "Octave's reshape fills columns first and NumPy's fills rows first, "
            "so the same shape cuts differently.",
            _strided,
            evidence="Batch 0 holds cases 0, {second}, {third} and so on.",
            fields=lambda x, t, b: {"second": len(t) // b, "third": len(t) // b * 2},
        ),
        mistake(
            "leftovers_kept",
            "the leftover cases are kept, as a short last batch.",
            "This course drops them, as the original does, so that every batch has B cases.",
            lambda x, t, b: _cut(x, t, b, range(0, len(t), b)),
            lambda x, t, b: _cut(x, t, b, range(0, len(t) + 1, b)),
            evidence="{cases} cases fill {batches} batches, and leave {left} over.",
            fields=lambda x, t, b: {"cases": len(t), "batches": len(t) // b, "left": len(t) % b},
        ),
        mistake(
            "leftovers_not_trimmed",
            "it divides up all the cases, though they do not fill whole batches.",
            "Drop the leftover cases first.",
            lambda x, t, b: x.reshape(len(x), -1, b),
            lambda x, t, b: x.reshape(len(x), b, -1),
            lambda x, t, b: x.reshape(len(x), len(t) // b, b),
            lambda x, t, b: x.reshape(len(x), b, len(t) // b),
            lambda x, t, b: list(zip(np.split(x, len(t) // b, 1), np.split(t, len(t) // b), strict=True)),
            lambda x, t, b: list(
                zip(np.array_split(x, len(t) // b, 1), np.array_split(t, len(t) // b), strict=True)
            ),
        ),
        mistake(
            "count_rounded",
            "the number of batches is rounded to the nearest, which is sometimes up.",
            "A batch that is nearly full is dropped too.",
            lambda x, t, b: _cut(x, t, b, range(0, round(len(t) / b) * b, b)),
        ),
        mistake(
            "leftovers_from_front",
            "the cases that are dropped are the first ones.",
            "Drop the last ones.",
            lambda x, t, b: _cut(x, t, b, range(len(t) % b, len(t), b)),
        ),
        mistake(
            "cut_along_words",
            "the inputs are cut along their rows, which are word slots, not cases.",
            "One index on a matrix picks rows. Cases are columns.",
            lambda x, t, b: [(x[i : i + b], t[i : i + b]) for i in range(0, len(t) - b + 1, b)],
            lambda x, t, b: [(x[i : i + b], t[i : i + b]) for i in range(0, len(x), b)],
            lambda x, t, b: [(x[i : i + b], t[i : i + b]) for i in range(0, len(t), b)],
        ),
        mistake(
            "fixed_batch_size",
            "the batch size is fixed at 100.",
            "Use the argument batch_size.",
            lambda x, t, b: ref.make_batches(x, t, 100),
            lambda x, t, b: _cut(x, t, 100, range(0, len(t) // b * 100, 100)),
        ),
        mistake(
            "no_batches",
            "it finds too few cases, or none, to put in the list.",
            "len() of a matrix counts its rows, which here are word slots. "
            "Check too that each batch is appended.",
            lambda x, t, b: _cut(x, t, b, range(0, len(x) - b + 1, b)),
        ),
        mistake(
            "overlapping_batches",
            "each batch starts just one case after the one before.",
            "A batch starts where the one before it ended.",
            lambda x, t, b: _cut(x, t, b, range(len(t) // b)),
            lambda x, t, b: _cut(x, t, b, range(len(t) - b + 1)),
        ),
        mistake(
            "batch_missing",
            "the first or the last whole batch is left out.",
            "range(n) runs from 0 to n - 1.",
            lambda x, t, b: ref.make_batches(x, t, b)[1:],
            lambda x, t, b: ref.make_batches(x, t, b)[:-1],
        ),
        mistake(
            "returns_in_loop",
            "it returns after the first batch.",
            "Is the return indented into the loop?",
            lambda x, t, b: ref.make_batches(x, t, b)[:1],
            lambda x, t, b: ref.make_batches(x, t, b)[0],
        ),
        mistake(
            "size_as_count",
            "batch_size is used as the number of batches.",
            "It is the number of cases in each. np.split and np.array_split take the number of parts.",
            lambda x, t, b: list(zip(np.array_split(x, b, 1), np.array_split(t, b), strict=True)),
            lambda x, t, b: ref.make_batches(x, t, len(t) // b),
            lambda x, t, b: [(x[:, i::b], t[i::b]) for i in range(b)],
        ),
        mistake(
            "bounds_do_not_move",
            "the start or the end of the slice is the same for every batch.",
            "Both move on by one batch each time. The second number of a slice is its end, not its length.",
            lambda x, t, b: _cut(x, t, b, [0] * (len(t) // b)),
            lambda x, t, b: [(x[:, i:b], t[i:b]) for i in range(0, len(t) - b + 1, b)],
            lambda x, t, b: [(x[:, : i + b], t[: i + b]) for i in range(0, len(t) - b + 1, b)],
        ),
        mistake(
            "one_case_short",
            "each batch has one case too few.",
            "A Python slice starts at 0 and stops before its end.",
            lambda x, t, b: [(part[:, :-1], ids[:-1]) for part, ids in ref.make_batches(x, t, b)],
            lambda x, t, b: [(part[:, 1:], ids[1:]) for part, ids in ref.make_batches(x, t, b)],
            lambda x, t, b: _cut(x, t, b - 1, range(0, len(t), b)),
        ),
        mistake(
            "first_case_skipped",
            "the first batch starts at case 1.",
            "Python counts from 0.",
            lambda x, t, b: ref.make_batches(x[:, 1:], t[1:], b),
        ),
        mistake(
            "not_both_cut",
            "every batch gets all the targets, or all the inputs.",
            "Take the same range of cases from both.",
            lambda x, t, b: [(part, t) for part, _ in ref.make_batches(x, t, b)],
            lambda x, t, b: [(x, part) for _, part in ref.make_batches(x, t, b)],
        ),
        mistake(
            "two_lists",
            "it returns all the inputs and then all the targets.",
            "Return one list, with a pair for each batch.",
            lambda x, t, b: tuple(zip(*ref.make_batches(x, t, b), strict=True)),
        ),
    ],
)


def _one_hot_cases(draw: Draw) -> list[Call]:
    main = draw.main
    # The same sizes with other ids show an array that is used again without being cleared.
    again = main.call(main.V - 1 - main.targets(), main.V, traits=("batch",))
    distinct = replace(main, B=3).call(main.renamed(np.array([5, 1, 3]), main.V), main.V, traits=("batch",))
    ends = [main.edge("end of vocab", np.array([word]), main.V) for word in (0, main.V - 1)]
    return [*with_repeats([*draw.ordinary(lambda s: (s.targets(), s.V)), again]), distinct, *ends]


def _marks(ids: Array, V: int) -> Array:
    return np.isin(np.arange(V), ids)[:, None] * 1.0


ONE_HOT = Exercise(
    ref.one_hot,
    returns="an array (V, B)",
    cases=_one_hot_cases,
    hints=(
        "Start from the right shape, filled with zeros. How many entries have to change?",
        "Each case has one column, and its id says in which row the 1 goes. Indexing with two arrays of "
        "equal length picks one entry for each pair. A loop will do as well.",
        "For the ids (2, 0) and 4 words, column 0 is (0, 0, 1, 0) and column 1 is (1, 0, 0, 0).",
    ),
    mistakes=[
        mistake(
            "size_from_ids",
            "the number of rows comes from the ids that occur.",
            "A batch seldom holds the last word. Use vocab_size.",
            lambda ids, V: ref.one_hot(ids, ids.max() + 1),
            lambda ids, V: ref.one_hot(ids, V)[np.unique(ids)],
            evidence="The largest id here is {largest}, but there are {words} words.",
            fields=lambda ids, V: {"largest": ids.max(), "words": V},
        ),
        mistake(
            "shifted_twice",
            "the ids are shifted down again, but they already count from 0.",
            "Id 0 becomes -1, which NumPy reads as the last row.",
            lambda ids, V: ref.one_hot(ids - 1, V),
            lambda ids, V: np.arange(1, V + 1)[:, None] == ids,
        ),
        mistake(
            "whole_rows_set",
            "whole rows are set to 1, so a column marks the words of every case.",
            "A row index alone, or with a colon, picks all columns. Pair each id with its own column.",
            lambda ids, V: np.tile(_marks(ids, V), len(ids)),
        ),
        mistake(
            "returns_in_loop",
            "only the first case is marked.",
            "Is the return indented into the loop?",
            lambda ids, V: ref.one_hot(ids, V) * (np.arange(len(ids)) == 0),
        ),
        mistake(
            "one_column_only",
            "every 1 is put into the same column.",
            "The column must move on with the case.",
            lambda ids, V: _marks(ids, V) * (np.arange(len(ids)) == 0),
        ),
        mistake(
            "cases_merged",
            "all the cases are marked in one vector.",
            "Each case needs a column of its own.",
            _marks,
            lambda ids, V: _marks(ids, V).ravel(),
        ),
        mistake(
            "ids_with_two_axes",
            "it indexes with ids that have been given a second axis.",
            "Each axis of the index becomes an axis of the result. y - t would then broadcast, "
            "with no error.",
            lambda ids, V: np.eye(V)[:, ids[None]],
            lambda ids, V: np.eye(V)[ids[None]].T,
        ),
        mistake(
            "indices_swapped",
            "the id is used as the column, and the case as the row.",
            "The first index is the row, and rows are words.",
            lambda ids, V: _put(np.zeros((V, len(ids))), np.arange(len(ids)), ids),
        ),
    ],
)


def _put(array: Array, rows: Array, columns: Array) -> Array:
    array[rows, columns] = 1
    return array


EXERCISES = (SPLIT_NGRAMS, MAKE_BATCHES, ONE_HOT)
