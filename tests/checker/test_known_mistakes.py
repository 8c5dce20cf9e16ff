import re

import pytest

from nnlm_course.exercises import hidden_exam
from nnlm_course.exercises.catalogue import EXERCISES
from nnlm_lab.checker.codec import decode, encode
from nnlm_lab.checker.exam import stored_exam
from nnlm_lab.checker.judging import judge
from nnlm_lab.checker.observing import observe
from notebook_edits import find_cell, release, source_of


@pytest.mark.parametrize("name", EXERCISES)
def test_each_mistake_gets_its_own_name_on_visible_and_hidden_cases(name):
    mistakes = EXERCISES[name].mistakes
    assert len({mistake.id for mistake in mistakes}) == len(mistakes)
    exams = stored_exam(name), hidden_exam(name, 2**100)
    for mistake in mistakes:
        for form in mistake.forms:
            checked, graded = (judge(exam, observe(form, exam.inputs())) for exam in exams)
            assert (checked.status, checked.mistake) == ("failed", mistake.id) and graded == checked


@pytest.mark.parametrize("name", EXERCISES)
def test_hidden_cases_have_other_values_and_the_same_properties(name):
    visible, hidden, other_course = stored_exam(name), hidden_exam(name, 1), hidden_exam(name, 2)
    secret = hidden.cases[len(visible.cases) :]
    assert hidden.cases[: len(visible.cases)] == visible.cases
    assert [(c.traits, c.sizes) for c in secret] == [(c.traits, c.sizes) for c in visible.cases if not c.long]
    assert hidden.inputs() == hidden_exam(name, 1).inputs() != other_course.inputs()


@pytest.mark.parametrize("name", EXERCISES)
def test_a_replay_of_the_visible_outputs_fails_in_grading(name):
    visible = stored_exam(name)

    def replay(*arguments):
        asked = [encode(each) for each in arguments]
        return decode(
            next((case for case in visible.cases if case.arguments == asked), visible.cases[0]).result
        )

    assert judge(visible, observe(replay, visible.inputs())).status == "passed"
    for hidden in (hidden_exam(name, seed) for seed in range(3)):
        assert judge(hidden, observe(replay, hidden.inputs())).mistake == "visible_only"


@pytest.mark.parametrize("name", [name for name, exercise in EXERCISES.items() if exercise.classic])
def test_one_classic_option_passes_and_each_other_has_its_own_explanation(cell, diagnose, name):
    blank = source_of(find_cell(release("classic"), f"{name}_answer"))
    options = re.findall(r"# (return .*)", blank)
    verdicts = [diagnose(name, cell(blank.replace(f"# {option}", option))[name]) for option in options]
    assert sorted(verdict.status for verdict in verdicts) == ["failed", "failed", "failed", "passed"]
    assert len({verdict.mistake for verdict in verdicts}) == 4
    for option, verdict in zip(options, verdicts, strict=True):
        assert len(verdict.message.splitlines()) <= 6 and verdict.message.count(option) <= 1
        assert not re.search("gufunc|broadcast together", verdict.message)


# Written apart from the forms in the catalogue, as students write them.
@pytest.mark.parametrize(
    ("name", "body", "mistake"),
    [
        ("make_batches", "m = len(b) // c\nx = a[:, : m * c].reshape(len(a), c, m)\n"
         "return [(x[..., i], b[: m * c].reshape(c, m)[:, i]) for i in range(m)]", "strided_batches"),
        ("embed", "return b[a.reshape(-1)].T.reshape(len(a) * b.shape[1], -1)", "features_interleaved"),
        ("embed", "return b[a.T.flatten()].reshape(len(a) * b.shape[1], -1)", "cases_mixed"),
        ("softmax", "x = np.exp(a - a.max())\nreturn x / x.sum()", "sum_of_batch"),
        ("softmax", "return scipy.special.softmax(a, axis=1)", "wrong_axis"),
        ("cross_entropy", "return -np.mean(b * np.log(a + 1e-9))", "mean_over_all_entries"),
        ("cross_entropy", "return -np.sum(b * (np.log(a) + 1e-30)) / a.shape[1]", "zero_times_log_zero"),
        ("cross_entropy", "return -np.log(a[b == 1]).mean()", "no_guard"),
        ("embedding_gradient", "g = np.zeros((c, len(b) // len(a)))\n"
         "for ids, x in zip(a, np.split(b, len(a))):\n    g[ids] += x.T\nreturn g", "repeats_counted_once"),
        ("embedding_gradient", "g = np.zeros((c, len(b) // len(a)))\n"
         "g[a.T.ravel()] += b.T.reshape(a.size, -1)\nreturn g", "last_occurrence_wins"),
        ("numerical_gradient", "g, x = np.zeros(b.size), b.ravel()\nfor i in range(b.size):\n    x[i] += c\n"
         "    up = a(b)\n    x[i] -= 2 * c\n    g[i] = (up - a(b)) / (2 * c)\n    x[i] += c\n"
         "return g.reshape(b.shape)", "flattened_copy"),
        ("numerical_gradient", "g = np.zeros(b.shape)\nfor i in np.ndindex(b.shape):\n    up = down = b\n"
         "    up[i] += c\n    down[i] -= c\n    g[i] = (a(up) - a(down)) / (2 * c)\nreturn g",
         "same_point_twice"),
        ("top_predictions", "return [(b[i], a[i, 0]) for i in np.argsort(-a)[:c, 0]]", "sorted_along_rows"),
    ],
)  # fmt: skip
def test_other_spellings_of_a_mistake_get_its_name(verdict, name, body, mistake):
    assert verdict(name, body).mistake == mistake
