"""Mistakes that no exercise lists. a, b, c… are an exercise's arguments, in order."""

import numpy as np
import pytest

from nnlm_lab.checker.codec import encode
from nnlm_lab.checker.exam import Case, Exam, stored_exam
from nnlm_lab.checker.judging import judge
from nnlm_lab.checker.observing import observe

RIGHT_GRADIENT = "import nnlm_ref\nright = nnlm_ref.embedding_gradient\n"
RIGHT_BPROP = "import nnlm_ref\ng = nnlm_ref.bprop(a, b, c, d)\n"


@pytest.mark.parametrize(
    ("name", "body", "mistake"),
    [
        ("weight_gradient", "return a @ b.T / a.shape[1]", "divided_by_B"),
        ("input_derivative", "return a @ b * len(b)", "times_V"),
        ("error_derivative", "return (a - b) / a.size", "divided_by_B_V"),
        ("error_derivative", "return 2 * (a - b)", "constant_factor"),
        ("logistic_derivative", "return b * a * (a - 1)", "wrong_sign"),
        ("input_derivative", "return a @ b + 1", "constant_offset"),
        ("bprop", RIGHT_BPROP + "return {**g, 'hid_bias': g['hid_bias'] / a.shape[1]}", "divided_by_B"),
        ("bprop", RIGHT_BPROP + "return {k + '_gradient': v for k, v in g.items()}", "wrong_keys"),
        ("one_hot", "return np.eye(b)[a]", "transposed"),
        ("embed", "return b[a.T].reshape(a.shape[1], -1)", "transposed"),
        ("bias_gradient", "return a.sum(axis=1)", "missing_axis"),
        ("split_ngrams", "return a[:-1] - 1, a[-1:] - 1", "extra_axis"),
        ("top_predictions", "return [(b[i], a[i]) for i in np.argsort(-a[:, 0])[:c]]", "extra_axis"),
        ("embed", "return np.vstack([b[ids].T for ids in a[::-1]])", "permuted_blocks"),
        ("input_derivative", "return (a @ b)[::-1]", "permuted_rows"),
        ("input_derivative", "return (a @ b)[:, ::-1]", "permuted_columns"),
        ("weight_gradient", "return (b @ a.T).reshape(len(a), len(b))", "permuted_entries"),
        ("logistic", "return np.zeros_like(a)", "all_zeros"),
        ("bias_gradient", "return a[:, :1]", "single_case_only"),
        ("embedding_gradient", RIGHT_GRADIENT + "_, first = np.unique(a, return_index=True)\n"
         "keep = np.isin(np.arange(a.size), first).reshape(a.shape)\n"
         "return right(a, b * np.repeat(keep, len(b) // len(a), 0), c)", "repeated_words"),
        ("softmax", "x = np.exp(np.clip(a, -50, 50))\nreturn x / x.sum(0)", "large_inputs"),
        ("softmax", "x = np.exp(a - a.mean(0))\nreturn x / x.sum(0)", "large_inputs"),
        ("cross_entropy", "return -np.log(np.maximum(a[b == 1], 1e-4)).mean()", "zero_probability"),
        ("make_batches",
         "return [(a[:, i : i + c], b[i : i + c]) for i in range(0, len(b) - c, c)]", "exact_multiple"),
        ("word_distance",
         "i, j = d.index(a), d.index(b)\nreturn math.dist(c[i], c[j]) if i and j else 0", "first_word"),
        ("split_ngrams", "return a[:3] - 1, a[3] - 1", "fixed_context"),
        ("embed", "return b[a.T].reshape(-1, 150).T", "fixed_size"),
        ("one_hot", "return np.eye(250)[:, a]", "fixed_size"),
        ("split_ngrams", "a -= 1\nreturn a[:-1], a[-1]", "changed_argument"),
        ("softmax", "a -= a.max(0)\nreturn np.exp(a) / np.exp(a).sum(0)", "changed_argument"),
        ("momentum_step", "v = f * b + c / d\na -= e * v\nreturn a, v", "changed_argument"),
        ("affine", "z = a.T @ b + c", "missing_return"),
        ("affine", "return np.matrix(a.T @ b + c)", "np_matrix"),
        ("one_hot", "return scipy.sparse.csr_array(np.eye(b)[:, a])", "sparse_result"),
        ("make_batches", "for i in range(len(b) // c):\n    yield a[:, i], b[i]", "iterator_result"),
        ("split_ngrams", "return a[:-1] - 1.0, a[-1] - 1.0", "float_ids"),
        ("logistic", "return 1 / (1 + math.exp(-a))", "scalar_function"),
        ("bias_gradient", "return a.sum(axis=2)", "octave_axis"),
        ("word_distance", "return ((c[d.index(a)] - c[d.index(b)]) ^ 2).sum()", "caret_power"),
        ("logistic_derivative", "return b * a(1 - a)", "array_called"),
        ("affine", "return wieghts.T @ b + c", "undefined_name"),
        ("error_derivative", "return np.sqrt(a)", "unused_argument"),
        ("error_derivative", "return (b - a) / a.shape[1]", "negated_and_divided_by_B"),
        ("cross_entropy", "a[a == 0] = 1e-15\nreturn -np.log(a[b == 1]).mean()", "changed_argument"),
        ("embed", "return b[a.T].reshape(-1, len(a) * 50).T", "fixed_size"),
        ("logistic", "return 0", "all_zeros"),
        ("logistic", "return 1 if a > 0 else 0", "array_as_condition"),
        ("top_predictions", "return [(b[i], a[i]) for i in np.argsort(-a)[:c]]", "array_as_position"),
        ("word_distance", "return np.linalg.norm(c[a] - c[b])", "index_not_integer"),
        ("make_batches", "return [(a, b) for i in range(len(b) / c)]", "count_not_integer"),
        ("one_hot", "return np.zeros(b, len(a))", "shape_not_a_tuple"),
        ("affine", "c += a.T @ b\nreturn c", "in_place_too_small"),
        ("fprop", "return embed(a, b['table'])", "missing_key"),
        ("numerical_gradient", "m, n = b.shape\nimport nnlm_ref\nreturn nnlm_ref.numerical_gradient(a, b, c)",
         "matrices_only"),
        ("logistic", "import sys\nsys.exit(a)", "exit_called"),
    ],
)  # fmt: skip
def test_general_diagnoses(verdict, name, body, mistake):
    found = verdict(name, body)
    assert (found.status, found.mistake) == ("failed", mistake), found.message


@pytest.mark.parametrize(
    ("name", "above", "body", "read"),
    [
        ("one_hot", "V = 250", "return np.eye(V)[:, a]", "V"),
        ("embed", "table = np.ones((250, 50))", "return np.vstack([table[ids].T for ids in a])", "table"),
        ("embed", "batch_size = 100", "return b[a.T].reshape(batch_size, -1).T", "batch_size"),
        ("momentum_step", "rate = 0.1", "v = f * b + c / d\nreturn a - rate * v, v", "rate"),
        ("one_hot", "", "return np.eye(len(vocab))[:, a]", "vocab"),
    ],
)
def test_a_read_of_a_notebook_variable_is_named(verdict, name, above, body, read):
    found = verdict(name, body, above)
    assert found.mistake == "global_read" and f"`{read}`" in found.cause


def test_an_answer_that_is_right_for_one_number_of_axes_is_told_so():
    cases = [
        Case([encode(np.eye(2)[index])], encode(np.eye(2)[index].sum(-1)), {}, [], False, None)
        for index in (np.s_[:], np.s_[None], np.s_[::-1])
    ]
    exam = Exam("total", ["x"], "the sums", [], [], cases, [])
    found = judge(exam, observe(lambda x: x.reshape(len(x), len(x)).sum(1), exam.inputs()))
    assert (found.mistake, found.cause) == ("fixed_axes", "it is right only when `x` has 2 axes.")


def test_a_buffer_that_is_never_cleared_is_named(verdict):
    body = "x = kept.setdefault((b, len(a)), np.zeros((b, len(a))))\nx[a, range(len(a))] = 1\nreturn x"
    assert verdict("one_hot", body, "kept = {}").mistake == "keeps_state"


def test_a_constant_factor_is_given(verdict):
    assert "multiplied by 0.25" in verdict("input_derivative", "return a @ b / 4").cause


def test_a_slight_miss_is_not_given_a_name(verdict):
    found = verdict("logistic", "return 1 / (1 + 2.718**-a)")
    assert found.mistake is None and "nearly right" in found.cause


def test_an_unknown_mistake_is_not_named_but_located(verdict):
    found = verdict("input_derivative", "x = a @ b\nx[1, 0] = 99\nreturn x")
    assert found.mistake is None and "does not know why" in found.advice
    assert "1 of 20 entries differ. At [1, 0] it is 99" in found.message and "x . . . ." in found.message


@pytest.mark.parametrize(
    "result", ["'text'", "{}", "[[1], [1, 2]]", "a * 1j", "np.zeros((300, 300))", "10**400", "print"]
)
def test_a_wild_result_fails_without_a_name(verdict, result):
    found = verdict("logistic", f"return {result} if a.size else 0")
    assert (found.status, found.mistake) == ("failed", None) and "could not be read" not in found.message


@pytest.mark.parametrize(
    "observation", [None, [], {}, {"outcomes": []}, {"outcomes": [None] * 4}, {"undefined": 3}]
)
def test_a_damaged_observation_fails(observation):
    assert judge(stored_exam("affine"), observation).status == "failed"
