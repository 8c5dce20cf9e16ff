"""The table lookup and its gradient.

In the wrong forms, x is the input batch, E the table and d the derivative.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

import nnlm_ref as ref
from nnlm_course.exercises.declaration import Exercise, mistake
from nnlm_course.exercises.inputs import Call, Draw, Sample, with_large, with_repeats
from nnlm_lab.arrays import Array


def _embed_cases(draw: Draw) -> list[Call]:
    def arguments(s: Sample) -> tuple[Array, Array]:
        return s.inputs(), s.values(s.V, s.D)

    ids, table = arguments(draw.single)
    last_word = draw.main.edge("end of vocab", len(table) - 1 - ids, table)
    as_loaded = map(np.asfortranarray, arguments(draw.main))
    return [
        *with_large(draw.ordinary(arguments, context=True), 1),
        draw.main.edge("fortran", *as_loaded),
        last_word,
    ]


EMBED = Exercise(
    ref.embed,
    returns="an array (C·D, B)",
    cases=_embed_cases,
    hints=(
        "Start with one slot: one row of input_batch, B ids. What shape do you get by indexing the table "
        "with it, and what shape should that slot's block have?",
        "Make one (D, B) block per slot, then put the blocks on top of each other. If you reshape instead, "
        "bring the axes into the order slot, feature, case first: reshape never swaps axes.",
        "Let the table's rows be (1, 2), (3, 4) and (5, 6). A case whose words are 2 and then 0 gets the "
        "column (5, 6, 1, 2).",
    ),
    mistakes=[
        mistake(
            "features_interleaved",
            "the words' features are interleaved, not in one block per word.",
            "Octave's flatten, transpose and reshape fill columns first. "
            "The same steps in NumPy fill rows first.",
            lambda x, E: E[x.ravel()].T.reshape(-1, x.shape[1]),
            evidence="Row 1 should be feature 1 of the first word. It is feature 0 of the second.",
        ),
        mistake(
            "cases_mixed",
            "a column holds numbers from several different cases.",
            "A reshape only refills the array in order. Put the axes in the order that you need before it.",
            lambda x, E: E[x].reshape(-1, x.shape[1]),
            lambda x, E: E[x.T].reshape(-1, x.shape[1]),
            lambda x, E: E[x].reshape(x.shape[1], -1).T,
            lambda x, E: E[x].T.reshape(-1, x.shape[1]),
            lambda x, E: E[x.ravel("F")].T.reshape(-1, x.shape[1]),
            lambda x, E: E[x.ravel()].reshape(-1, x.shape[1], order="F"),
            evidence="Column 0 should hold rows {rows} of the table, and nothing else.",
            fields=lambda x, E: {"rows": x[:, 0].tolist()},
        ),
        mistake(
            "transpose_dropped",
            "the rows are looked up in the right order, but reshaped without being turned.",
            "Each word's vector is a row of the table, and must become part of a column.",
            lambda x, E: E[x.ravel("F")].reshape(-1, x.shape[1], order="F"),
        ),
        mistake(
            "memory_order",
            "the order of the ids follows the way that the array is stored.",
            'order="A" and "K" walk an array from SciPy one way, and one made by hand another.',
            lambda x, E: E[x.ravel("A")].T.reshape(-1, x.shape[1], order="F"),
        ),
        mistake(
            "three_axes",
            "the vectors are left in an array with three axes.",
            "The next layer needs one column per case, with that case's vectors end to end.",
            lambda x, E: E[x],
            lambda x, E: E[x.T],
            lambda x, E: E[x].T,
            lambda x, E: E[x].transpose(0, 2, 1),
            lambda x, E: E.T[:, x],
        ),
        mistake(
            "cases_as_rows",
            "it reads each row of input_batch as one case.",
            "That is a valid convention, but in this course input_batch is (C, B): a case is a column.",
            lambda x, E: E[x].reshape(len(x), -1),
            lambda x, E: E[x].reshape(len(x), -1).T,
        ),
        mistake(
            "vectors_summed",
            "the words' vectors are summed or averaged, not joined end to end.",
            "That would lose the order of the words. Each slot keeps a block of its own.",
            lambda x, E: E[x].sum(axis=0).T,
            lambda x, E: E[x].mean(axis=0).T,
            lambda x, E: E[x].sum(axis=0),
            lambda x, E: E[x].mean(axis=0),
        ),
        mistake(
            "joined_along_cases",
            "the slots' blocks are joined along the axis of the cases.",
            "There are still B cases afterwards. It is the features that grow, from D to C·D.",
            lambda x, E: E[x.ravel()],
            lambda x, E: E[x.ravel()].T,
            lambda x, E: E[x.ravel("F")],
            lambda x, E: E[x.ravel("F")].T,
        ),
        mistake(
            "columns_looked_up",
            "it picks columns of the table.",
            "The table has one row per word.",
            lambda x, E: np.vstack([E[:, ids] for ids in x]),
            lambda x, E: E[:, x],
            lambda x, E: E[:, x.ravel("F")],
        ),
        mistake(
            "shifted_twice",
            "the ids are shifted down again, but they already count from 0.",
            "Each word gets its neighbour's row, and id 0 becomes -1, the last row.",
            lambda x, E: ref.embed(x - 1, E),
        ),
        mistake(
            "ids_as_numbers",
            "it multiplies the table by the ids.",
            "An id is only the number of a row. It picks that row, and takes no part in any arithmetic.",
            lambda x, E: E.T @ x,
            lambda x, E: E @ x,
        ),
        mistake(
            "one_slot_only",
            "only one of the context's words is looked up.",
            "Every slot needs its block.",
            lambda x, E: E[x[0]].T,
            lambda x, E: E[x[-1]].T,
        ),
    ],
)


def _gradient_cases(draw: Draw) -> list[Call]:
    def arguments(s: Sample, ids: Array) -> tuple[Array, Array, int]:
        return ids, s.values(s.C * s.D, s.B, spread=3), s.V

    calls = with_repeats(draw.ordinary(lambda s: arguments(s, s.inputs()), context=True))
    main, pair = draw.main, replace(draw.main, B=2)
    ids, deriv, size = arguments(main, main.inputs())
    as_loaded = main.edge("fortran", np.asfortranarray(ids), np.asfortranarray(deriv), size)
    return [
        *with_large(calls, 1),
        pair.call(*arguments(pair, pair.distinct_inputs()), traits=("batch",)),
        main.edge("end of vocab", *arguments(draw.single, main.V - 1 - draw.single.inputs())),
        replace(as_loaded, traits=("fortran", "repeats", "batch")),
    ]


def _rows(x: Array, d: Array) -> Array:
    """(C, B, D): what each word of each case contributes."""
    return d.reshape(len(x), -1, x.shape[1]).transpose(0, 2, 1)


def _scatter(V: int, pairs: Iterable[tuple[Array, Array]], how: str = "add", dtype: type = float) -> Array:
    """Write rows to ids, a group at a time: truly adding, by the buffered +=, or by assignment."""
    groups = list(pairs)
    gradient: Array = np.zeros((V, groups[0][1].shape[-1]), dtype)
    for ids, rows in groups:
        if how == "add":
            np.add.at(gradient, ids, rows)
        elif how == "+=":
            gradient[ids] = gradient[ids] + rows
        else:
            gradient[ids] = rows
    return gradient


def _by_slot(x: Array, rows: Iterable[Array], V: int, how: str = "add", dtype: type = float) -> Array:
    return _scatter(V, zip(x, rows, strict=False), how, dtype)


def _one_by_one_in_integers(ids: Array, rows: Array, V: int) -> Array:
    return _scatter(V, zip(ids.ravel(), rows.reshape(ids.size, -1), strict=True), "+=", int)


def _octave_blocks(x: Array, d: Array, V: int, first: int) -> Array:
    D = len(d) // len(x)
    gradient = np.zeros((V, D))
    for w in range(len(x)):
        gradient += ref.one_hot(x[w], V) @ d[1 + (w - first) * D : (w + 1 - first) * D].T
    return gradient


def _repeated_word(x: Array, d: Array, V: int) -> dict[str, int]:
    return {"word": x[0, 0], "count": int(np.sum(x == x[0, 0]))}


def _into_wide_rows(x: Array, d: Array, V: int) -> Array:
    return np.zeros((V, len(d))) + ref.embedding_gradient(x, d, V)


EMBEDDING_GRADIENT = Exercise(
    ref.embedding_gradient,
    returns="an array (V, D), the shape of the table",
    cases=_gradient_cases,
    hints=(
        "Undo the lookup. Cut deriv into one (D, B) block per slot. Column b of a slot's block belongs to "
        "the word that case b has in that slot.",
        "Start from zeros, and add each column to its word's row. `a[ids] += rows` counts a repeated id "
        "once. A plain loop, np.add.at and a product with one-hot columns all count every occurrence.",
        "Take one slot with the ids (2, 0, 2), and the columns (1, 2), (3, 4) and (5, 6). Row 0 is (3, 4), "
        "row 1 stays (0, 0), and row 2 is (1 + 5, 2 + 6) = (6, 8).",
    ),
    mistakes=[
        mistake(
            "repeats_counted_once",
            "a word that occurs twice was counted once.",
            "With an array of ids, += reads all the rows first and then writes them, so the last write wins.",
            lambda x, d, V: _by_slot(x, _rows(x, d), V, "+="),
            lambda x, d, V: _scatter(V, zip(x.T, _rows(x, d).swapaxes(0, 1), strict=True), "+="),
            evidence="Word {word} occurs {count} times, but its row lacks what some of them sent.",
            fields=_repeated_word,
        ),
        mistake(
            "last_occurrence_wins",
            "each word's row holds only what its last occurrence sent.",
            "Assigning to a row replaces what it held. So does one += with an array of ids, "
            "where an id is repeated.",
            lambda x, d, V: _by_slot(x, _rows(x, d), V, "="),
            lambda x, d, V: _scatter(V, zip(x.T, _rows(x, d).swapaxes(0, 1), strict=True), "="),
            evidence="Word {word} occurs {count} times, and its row should be the sum of them all.",
            fields=_repeated_word,
        ),
        mistake(
            "repeats_averaged",
            "what a repeated word receives is averaged.",
            "Each occurrence changes the loss, so the contributions add up.",
            lambda x, d, V: (
                ref.embedding_gradient(x, d, V) / np.bincount(x.ravel(), minlength=V).clip(1)[:, None]
            ),
        ),
        mistake(
            "one_slot_only",
            "only one slot reaches the result.",
            "All slots share the table. Is the sum started afresh, or returned, inside the loop?",
            lambda x, d, V: _by_slot(x[-1:], _rows(x, d)[-1:], V),
            lambda x, d, V: _by_slot(x[:1], _rows(x, d), V),
        ),
        mistake(
            "slot_skipped",
            "the loop misses a slot.",
            "Slots count from 0 to C - 1, and slot w goes with block w.",
            lambda x, d, V: _by_slot(x[1:], _rows(x, d), V),
            lambda x, d, V: _by_slot(x[1:], _rows(x, d)[1:], V),
            lambda x, d, V: _by_slot(x[:-1], _rows(x, d), V),
        ),
        mistake(
            "same_block_for_all",
            "every slot is given the same block of deriv, or the sum of the blocks.",
            "Each slot has its own D rows.",
            lambda x, d, V: _by_slot(x, [_rows(x, d)[0]] * len(x), V),
            lambda x, d, V: _by_slot(x, [_rows(x, d).sum(axis=0)] * len(x), V),
            lambda x, d, V: ref.embedding_gradient(x, np.tile(d[: len(d) // len(x)], (len(x), 1)), V),
        ),
        mistake(
            "cases_pooled",
            "deriv is summed over the cases, or read from one case, before it goes to the words.",
            "Each word gets only the column of the case that it is in.",
            lambda x, d, V: ref.embedding_gradient(x, 0 * d + d.sum(axis=1, keepdims=True), V),
            lambda x, d, V: ref.embedding_gradient(x, 0 * d + d[:, :1], V),
        ),
        mistake(
            "words_counted",
            "it counts how often each word occurs, and deriv plays no part.",
            "Each occurrence adds its own part of deriv.",
            lambda x, d, V: ref.embedding_gradient(x, np.ones(d.shape), V),
        ),
        mistake(
            "octave_block_bounds",
            "the blocks are cut at Octave's bounds, which count from 1.",
            "A Python slice starts at 0 and stops before its end.",
            lambda x, d, V: _octave_blocks(x, d, V, 1),
            lambda x, d, V: _octave_blocks(x, d, V, 0),
        ),
        mistake(
            "unpacked_in_wrong_order",
            "deriv is taken apart in another order than embed put it together.",
            "The totals are right, but numbers reach the wrong words or features. "
            "Block w is D consecutive rows.",
            lambda x, d, V: _by_slot(x, d.reshape(*x.shape, -1), V),
            lambda x, d, V: _by_slot(x, d.T.reshape(*x.shape, -1), V),
            lambda x, d, V: _by_slot(x, d.reshape(-1, *x.shape).transpose(1, 2, 0), V),
            lambda x, d, V: _by_slot(x.T, d.reshape(*x.T.shape, -1), V),
            lambda x, d, V: _by_slot(x.T, _rows(x, d).reshape(*x.T.shape, -1), V),
            lambda x, d, V: _by_slot(x, _rows(x, d)[::-1], V),
        ),
        mistake(
            "rows_too_wide",
            "the gradient's rows are as long as all of deriv's column.",
            "A row of the table has D numbers, and deriv has C·D rows.",
            _into_wide_rows,
            lambda x, d, V: _by_slot(x, [d.T] * len(x), V),
        ),
        mistake(
            "integer_buffer",
            "the gradient is gathered in an array of integers, which cuts off the fractions.",
            "An array made like the word ids inherits their integer dtype.",
            lambda x, d, V: _one_by_one_in_integers(x, _rows(x, d), V),
            lambda x, d, V: ref.embedding_gradient(x, d, V).astype(int),
            lambda x, d, V: _one_by_one_in_integers(x.T, _rows(x, d).swapaxes(0, 1), V),
        ),
        mistake(
            "shifted_twice",
            "the ids are shifted down again, but they already count from 0.",
            "Each word's gradient lands in its neighbour's row.",
            lambda x, d, V: ref.embedding_gradient(x - 1, d, V),
        ),
        mistake(
            "size_from_ids",
            "the number of rows comes from the ids that occur.",
            "Words that are absent still have rows, of zeros. Use vocab_size.",
            lambda x, d, V: ref.embedding_gradient(x, d, x.max() + 1),
        ),
    ],
)
