"""Right answers in many styles. a, b, c… are an exercise's arguments, in order."""

import pytest

from nnlm_course.exercises import hidden_exam
from nnlm_course.exercises.catalogue import EXERCISES
from nnlm_lab.checker.judging import judge
from nnlm_lab.checker.observing import observe

FORMS = {
    "split_ngrams": [
        "n = a - 1\nreturn [n[:-1].copy(), n[-1].copy()]",
        "n = a.astype(np.int64) - 1\nreturn n[: len(n) - 1, :], n[len(n) - 1, :]",
        "return (a[:-1] - 1).astype(np.uint16), (a[-1] - 1).astype(np.uint8)",
    ],
    "make_batches": [
        "m = len(b) // c\nreturn list(zip(np.split(a[:, : m * c], m, 1), np.split(b[: m * c], m)))",
        "return tuple([a[:, i * c : (i + 1) * c], b[i * c : (i + 1) * c]] for i in range(len(b) // c))",
        "m = len(b) // c\nx = a[:, : m * c].reshape(len(a), c, m, order='F')\n"
        "return [(x[:, :, i], b[: m * c].reshape(m, c)[i]) for i in range(m)]",
    ],
    "one_hot": [
        "return np.eye(b)[:, a]",
        "return np.eye(b, dtype=int)[a].T",
        "return np.arange(b)[:, None] == a",
        "return scipy.sparse.coo_matrix((np.ones(len(a)), (a, range(len(a)))), (b, len(a))).toarray()",
        "return [[int(i == row) for i in a] for row in range(b)]",
    ],
    "embed": [
        "return b[a].transpose(0, 2, 1).reshape(-1, a.shape[1])",
        "return b[a.T].reshape(a.shape[1], -1).T",
        "return b[a.ravel('F')].T.reshape(-1, a.shape[1], order='F')",
        "return np.vstack([b.T @ one_hot(ids, len(b)) for ids in a])",
        "return np.column_stack([np.concatenate([b[i] for i in case]) for case in a.T])",
    ],
    "affine": [
        "return np.einsum('io,ib->ob', a, b) + c",
        "return (b.T @ a + c.T).T",
        "print(a.shape)\nreturn np.dot(a.T, b) + np.tile(c, (1, b.shape[1]))",
        "return a.T.astype('f') @ b.astype('f') + c.astype('f')",
    ],
    "logistic": [
        "return 1 / (1 + np.exp(-a))",
        "return scipy.special.expit(a)",
        "return 0.5 + 0.5 * np.tanh(a.astype('f') / 2)",
        "return 1 / (1 + np.exp(-np.clip(a, -30, 30)))",
        "return np.where(a > 0, 1 / (1 + np.exp(-a)), np.exp(a) / (1 + np.exp(a)))",
        "return np.exp(-np.logaddexp(0, -a))",
    ],
    "softmax": [
        "return scipy.special.softmax(a, axis=0)",
        "return scipy.special.softmax(a.astype('f'), axis=0)",
        "return np.exp(a - scipy.special.logsumexp(a, axis=0))",
        "x = np.exp(a - a.max(0, keepdims=True))\nreturn x / (x.sum(0) + 1e-12)",
        "return np.array([np.exp(x - max(x)) / sum(np.exp(x - max(x))) for x in a.T]).T",
    ],
    "cross_entropy": [
        "return -np.sum(b * np.log(a + 1e-7)) / a.shape[1]",
        "return -np.sum(b * np.log(a + np.finfo('f').eps)) / a.shape[1]",
        "return -np.sum(b * np.log(a + np.finfo(float).tiny)) / a.shape[1]",
        "return -np.sum(b * np.log(a + 5e-324)) / a.shape[1]",
        "return np.float32(-np.log(np.clip(a[b == 1], 1e-12, 1)).mean())",
        "return np.array(-np.trace(b.T @ np.log(np.maximum(a, 1e-30))) / b.sum())",
        "return -sum(math.log(a[i, j] + 1e-15) for j, i in enumerate(b.argmax(0))) / a.shape[1]",
    ],
    "fprop": [
        "x = embed(a, b['word_embedding_weights'])\n"
        "h = scipy.special.expit(b['embed_to_hid_weights'].T @ x + b['hid_bias'])\n"
        "return [x, h, scipy.special.softmax(b['hid_to_output_weights'].T @ h + b['output_bias'], 0)]",
    ],
    "error_derivative": ["y = a.copy()\ny[b.argmax(0), range(a.shape[1])] -= 1\nreturn y", "return -(b - a)"],
    "weight_gradient": ["return sum(np.outer(x, y) for x, y in zip(a.T, b.T))", "return (b @ a.T).T"],
    "bias_gradient": ["return a @ np.ones((a.shape[1], 1))", "return a.sum(1)[:, None]"],
    "input_derivative": ["return np.einsum('io,ob->ib', a, b)", "return (b.T @ a.T).T"],
    "logistic_derivative": ["return (a - a**2) * b", "return np.asfortranarray(b * a * (1 - a), dtype='f')"],
    "embedding_gradient": [
        "return sum(one_hot(ids, c) @ x.T for ids, x in zip(a, np.split(b, len(a))))",
        "x = b.T.reshape(a.size, -1)\n"
        "return np.stack([np.bincount(a.T.ravel(), column, c) for column in x.T], 1)",
        "x = scipy.sparse.csr_matrix((np.ones(a.size), (a.T.ravel(), range(a.size))), (c, a.size))\n"
        "return x @ b.T.reshape(a.size, -1)",
        "D = len(b) // len(a)\ng = np.zeros((c, D), 'f')\nfor (w, n), i in np.ndenumerate(a):\n"
        "    g[i] += b[w * D : (w + 1) * D, n]\nreturn g",
    ],
    "bprop": [
        "import collections, nnlm_ref\n"
        "return collections.OrderedDict(sorted(nnlm_ref.bprop(a, b, c, d).items()))",
    ],
    "numerical_gradient": [
        "g = np.empty_like(b)\nfor i in np.ndindex(b.shape):\n    b[i] += c\n    up = a(b)\n"
        "    b[i] -= 2 * c\n    g[i] = (up - a(b)) / (2 * c)\n    b[i] += c\nreturn g",
        "steps = c * np.eye(b.size).reshape(-1, *b.shape)\n"
        "return np.reshape([(a(b + n) - a(b - n)) / 2 / c for n in steps], b.shape)",
    ],
    "momentum_step": ["v = b * f\nv += c / d\nreturn [a - v * e, v]"],
    "word_distance": [
        "return math.dist(c[d.index(a)], c[d.index(b)])",
        "x = dict(zip(d, c))\nreturn np.sqrt(((x[a] - x[b]) ** 2).sum(), dtype='f')",
    ],
    "nearest_words": [
        "return sorted(((w, word_distance(a, w, b, c)) for w in c if w != a), key=lambda p: p[1])[:d]",
        "x = np.linalg.norm(b - b[c.index(a)], axis=1)\ni = x.argsort()[1 : d + 1]\n"
        "return tuple(map(list, zip(np.array(c)[i], x[i])))",
    ],
    "top_predictions": [
        "import heapq\nreturn heapq.nlargest(c, zip(b, a.ravel()), key=lambda p: p[1])",
        "return [(b[i], a[i].item()) for i in a.argsort(axis=0)[::-1, 0][:c]]",
    ],
}


@pytest.mark.parametrize("name", FORMS)
def test_correct_forms_pass_visible_and_hidden_cases(answer, verdict_on, name):
    hidden = [hidden_exam(name, seed) for seed in range(3)]
    for body in FORMS[name]:
        function = answer(name, body)
        verdicts = [verdict_on(name, function), *(judge(e, observe(function, e.inputs())) for e in hidden)]
        assert {verdict.message for verdict in verdicts} == {f"✓ {name}: correct."}, body


@pytest.mark.parametrize("name", EXERCISES)
def test_the_reference_passes(verdict_on, name):
    assert verdict_on(name, EXERCISES[name].reference).status == "passed"


def test_helpers_and_constants_of_the_students_own_pass(verdict):
    above = "TINY, AXIS = 1e-12, 0\ndef safe_log(p):\n    return np.log(p + TINY)"
    assert verdict("cross_entropy", "return -(b * safe_log(a)).sum(AXIS).mean()", above).status == "passed"
