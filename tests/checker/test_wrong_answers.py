"""Whole wrong answers, as learners write. Those in wrong_answers/ are model-written and model-labelled."""

import json
from pathlib import Path

import pytest

from nnlm_lab.checker.exam import stored_exam
from nnlm_lab.checker.judging import judge, mistake_ids
from nnlm_lab.checker.observing import observe_error

BPROP = """e, h, y = c
d2 = y - b
d1 = logistic_derivative(h, {carried})
d0 = d["embed_to_hid_weights"] @ d1
found = [embedding_gradient(a, d0, len(y)), weight_gradient({pair}), h @ d2.T]
found += bias_gradient(d1), bias_gradient(d2)
return dict(zip(d, found))"""
NUDGED = "g = np.zeros(b.shape)\nfor i in np.ndindex(b.shape):\n    g[i] = {}\nreturn g"


def read(pattern):
    paths = sorted(Path(__file__).with_name("wrong_answers").glob(f"{pattern}.json"))
    return [case for path in paths for case in json.loads(path.read_bytes())]


def unreadable(code, name):
    with pytest.raises(SyntaxError) as raised:
        compile(code, "<cell>", "exec")
    return judge(stored_exam(name), observe_error(raised.value))


@pytest.mark.slow
@pytest.mark.parametrize(("name", "share"), [("examples", 1), ("set[1-4]", 0.95), ("set[5-8]", 0.85)])
def test_nearly_all_get_a_cause_or_a_spot(cell, diagnose, name, share):
    found = []
    for case in read(name):
        try:
            verdict = diagnose(exercise := case["exercise"], cell(case["code"])[exercise])
        except SyntaxError:
            verdict = unreadable(case["code"], exercise)
        assert verdict.status == "failed", case
        assert not verdict.single or verdict.mistake in mistake_ids(stored_exam(exercise)), verdict
        found.append(bool(verdict.mistake or verdict.spot))
    assert sum(found) / len(found) >= share


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("x = np.zeros((3，4))", "`，`, as a Chinese keyboard"),
        ("x = f(3）", "`）`, as a Chinese keyboard"),
        ("for i in x：", "`：`, as a Chinese keyboard"),
        ("x = params[‘hid_bias’]", "`‘`, as a Chinese keyboard"),
        ("\u3000x = 1", "full-width or invisible space"),
        ("x = 1 − h", "printed minus sign"),
        ("x = a × b", "`×`, which is not part of Python"),
        ("x = weights' * state", "transposes with '"),
        ("x = p['a']' * b' + c", "transposes with '"),
        ("x = (a - b).'", "transposes with '"),
        ("x = d .* h", ".*, ./ or .^"),
        ("x = 1 ./ (1 + e)", ".*, ./ or .^"),
        ("x = (a - b).^2", ".*, ./ or .^"),
        ("% the sum", "comment with %"),
        ("for i = 1:n", "loop in Octave's form"),
        ("x = 1./(1 + e", "cannot read"),
        ("x = p['a] + 1", "cannot read"),
        ("x = p[a'] + 1", "cannot read"),
        ("x = (a + b  # Octave has a' .* b，", "cannot read"),
    ],
)
def test_a_syntax_error_is_named_from_its_line(line, cause):
    verdict = unreadable(f"{line}\n", "affine")
    assert verdict.mistake == "syntax_error" and cause in verdict.cause and line.strip() in verdict.message


@pytest.mark.parametrize("body", ["return 1 / (1 + e ^ -a)", "return 1 / ((10^-30) + np.exp(-a))"])
def test_a_caret_is_named_whatever_it_leads_to(verdict, body):
    assert verdict("logistic", body).mistake == "caret_power"


@pytest.mark.parametrize(
    ("name", "body", "true", "false"),
    [
        ("logistic", "return np.round(1 / (1 + np.exp(-a)), 4)", "rounded to 4 decimals", "guard"),
        ("one_hot", "x = np.zeros((b, len(a)))\nreturn np.add.at(x, (a, range(len(a))), 1)",
         "a call that returns nothing", "End it with"),
        ("softmax", "return np.exp(a - max(a))", "Python's own max", "np.where"),
        ("make_batches", "return [(a[:, i : i + c], b[i : i + c]) for i in range(0, 4000, c)]",
         "too many batches", "of type"),
        ("bprop", BPROP.format(carried="d['hid_to_output_weights'] @ d2", pair="d1, e"),
         "weight_gradient(d1, e)", "convention"),
        ("numerical_gradient", NUDGED.format("(a(b[i] + c) - a(b[i] - c)) / (2 * c)"),
         "needs the whole array", "does not know"),
        ("logistic", "return 1 / 1 + np.exp(-a)", "before the addition", "Also"),
        ("softmax", "x = np.exp(a - a.max(1, keepdims=True))\nreturn x / x.sum(0)", "each row", "Also"),
        ("cross_entropy", "return -np.log(a[b == 1] + 0.0002).mean()", "`0.0002`", "sign"),
        ("cross_entropy", "return -np.sum(b * np.log(a + 1e-30)) / 100", "divided by 100", "summed"),
        ("nearest_words", "return [(word, 1) for word in c if word != word]", "hides the argument", "change"),
        ("nearest_words", "return [(x, 1) for x in c[:0]]", "length of the result is 0", "hides"),
        ("logistic", "up = a >= 0\nreturn np.where(up, 1 / (1 + np.exp(-a)), np.cos(a) * np.sin(a))",
         "in line 4", "line 3"),
        ("affine", "return (a.T @ b) * c", "`(a.T @ b) * c`", "left out"),
        ("affine", "return np.matmul(a.transpose, b) + c", "not an array", "inner sizes"),
        ("logistic_derivative", "return (a - a * 2) * b", "`a * 2`", "two factors"),
        ("momentum_step", "return a, f * b + c / d", "as they were", "amount"),
        ("word_distance", "return math.dist(c[0], c[0]) * len(a + b + d[0])", "but should be", "placeholder"),
        ("cross_entropy", "return -np.log1p(a[b == 1] + 1e-30).mean()", "`np.log1p`", "guard"),
        ("embedding_gradient", "import nnlm_ref\ng = nnlm_ref.embedding_gradient(a, b, c)\ng[-1] = 0\n"
         "return g", "differ", "repeated"),
        ("bias_gradient", "return a.mean()", "one number", "no sum"),
    ],
)  # fmt: skip
def test_messages_do_not_mislead(answer, diagnose, name, body, true, false):
    message = diagnose(name, answer(name, body)).message
    assert true in message and false not in message, message


@pytest.mark.parametrize(
    ("name", "body", "mistake"),
    [
        ("weight_gradient", "return b @ a.T / a.shape[1]", "transposed_and_divided_by_B"),
        ("split_ngrams", "return a[:-1], a[-1:]", "ids_not_shifted_and_extra_axis"),
        ("logistic_derivative", "return 1 - a**2 + 0 * b", "tanh_slope_and_divided_by_deriv"),
        ("top_predictions", "return sorted(zip(a[:, 0], b))[:c]", "members_swapped_and_least_likely"),
    ],
)
def test_two_mistakes_at_once_are_named_and_are_not_single(verdict, name, body, mistake):
    found = verdict(name, body)
    assert (found.mistake, found.single) == (mistake, False)


@pytest.mark.parametrize(
    ("name", "body", "shapes"),
    [
        (
            "bprop",
            BPROP.format(carried="d2 * h", pair="e, d1"),
            "`d2` has shape (V, B) = (7, 5). `h` has shape (H, B) = (4, 5).",
        ),
        (
            "embed",
            "return b[a] @ b",
            "`b[a]` has shape (C, B, D) = (3, 5, 2). `b` has shape (V, D) = (7, 2).",
        ),
        (
            "affine",
            "return a.T @ b + b + c",
            "`a.T @ b` has shape (out, B) = (7, 5). `b` has shape (in, B) = (4, 5).",
        ),
    ],
)
def test_an_error_shows_its_operands_in_letters_which_are_no_cause(verdict, name, body, shapes):
    found = verdict(name, body)
    assert shapes in found.evidence and found.mistake is None


@pytest.mark.parametrize(
    "body", ["raise NotImplementedError()\nreturn a", "x = -a\nraise NotImplementedError"]
)
def test_a_leftover_raise_is_pointed_out(verdict, body):
    found = verdict("logistic", body)
    assert (found.status, found.mistake) == ("failed", "leftover_raise")
