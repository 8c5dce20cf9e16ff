"""The numbers and rankings in the lessons' prose, against the masters' outputs and the bundled data.

Each test quotes its sentence, so that a change to either side fails it.
"""

import functools
import re

import numpy as np
import pytest

import nnlm_ref as ref
from nnlm_lab import KneserNey, ModernSettings, Settings, initial_params, load_data, load_model
from nnlm_lab.quiz.experiment_log import load_record
from notebook_edits import master, source_of

FROM_SCRATCH = ("1_data", "2_forward", "3_backward", "4_training", "5_exploring", "6_bengio")
TRAINING = ("4_training", "classic")


@functools.cache
def prose(stem):
    cells = [source_of(cell) for cell in master(stem)["cells"] if cell["cell_type"] == "markdown"]
    return " ".join(" ".join(cells).replace("*", "").split())


def says(stem, *sentences):
    """The text of the notebook's outputs, if its prose has these sentences."""
    assert [sentence for sentence in sentences if sentence not in prose(stem)] == []
    outputs = [output for cell in master(stem)["cells"] for output in cell.get("outputs", [])]
    return "\n".join("".join(output.get("text") or output["data"]["text/plain"]) for output in outputs)


def numbers(pattern, text):
    """Every number in the lines that start with the pattern."""
    lines = re.findall(rf"^{pattern}(.*)", text, re.M)
    return [float(number) for line in lines for number in re.findall(r"-?\d+(?:\.\d+)?(?:e-\d+)?", line)]


@pytest.fixture(scope="module")
def data():
    return load_data()


def occurrences(data, text):
    """In how many places of the training n-grams these words stand in a row."""
    ids = np.array([[data.vocab.index(word) + 1] for word in text.split()])
    starts = range(len(data.train) - len(ids) + 1)
    return sum((data.train[start : start + len(ids)] == ids).all(axis=0).sum() for start in starts)


@pytest.mark.parametrize("stem", [*FROM_SCRATCH, "classic"])
def test_a_notebook_opens_with_its_aim_and_its_time_and_folds_its_set_up(stem):
    opening, set_up = master(stem)["cells"][:2]
    [time] = re.findall(r"you will be able to.* Allow about (.*)\.", source_of(opening))
    if stem in FROM_SCRATCH[1:5]:
        assert re.search(rf"\({stem}.ipynb\) \|[^|]*\| {time} \|", prose("1_data"))
    assert set_up["metadata"]["cellView"] == "form" and source_of(set_up).startswith("# @title")


def test_the_fields_terms_are_taught():
    terms = "sigmoid, activation, logit, concatenate, overfitting, likelihood, stochastic gradient descent"
    for term in terms.split(", "):
        assert term in prose("classic") and term in " ".join(map(prose, FROM_SCRATCH[:4]))


def test_sizes_and_defaults(data):
    shown = says("3_backward", "some 93,000 weights")
    assert "92,950 weights" in shown and len(data.vocab) ** 3 // 10**6 == 15
    says("2_forward", "even 250 words make over fifteen million contexts", "overflows at 89")
    assert 88 < np.log(np.finfo(np.float32).max) < 89
    usual = Settings()
    for stem in TRAINING:
        says(
            stem,
            f"D = {usual.embedding_size} numbers, H = {usual.hidden_size} hidden units, batches of "
            f"{usual.batch_size}, learning rate {usual.learning_rate} and momentum {usual.momentum}",
        )


def test_one_hot_vectors():
    shown = says("1_data", r"All words are $\sqrt 2$ apart", "$V$ times the memory", "that is $36 + 5$")
    assert numbers("could to", shown) == [1.4142] * 2 and "\n41.000" in shown
    as_ids, as_vectors = numbers("The training set takes", shown)
    assert as_vectors / as_ids == 250


def test_the_forward_pass():
    shown = says("2_forward", "columns that lie close together", "so it must start very near that")
    unlike, alike = numbers("'we could not' to", shown)
    assert alike < unlike / 3 and numbers("untrained loss", shown)[0] == pytest.approx(np.log(250), abs=0.02)
    says("2_forward", "Cross-entropy is steepest there. Squared error is flat", "$L = 1.12$")
    assert numbers("cross-entropy at a lead of -8", shown)[0] > 0.99 and "L = 1.12" in shown
    assert numbers("squared error at a lead of -8", shown)[0] < 0.01


def test_tanh_is_the_logistic_made_steeper_and_stretched():
    z = np.linspace(-3, 3, 7)
    for stem in ("2_forward", "6_bengio"):
        says(stem, r"\tanh z = 2\sigma(2z) - 1", "twice as steep along $z$")
    assert np.tanh(z) == pytest.approx(2 * ref.logistic(2 * z) - 1)
    says("2_forward", "slope at 0 is four times as large")
    assert np.tanh(1e-6) == pytest.approx(4 * (ref.logistic(np.array(1e-6)) - 0.5))


def test_larger_starting_weights_start_above_ln_v(data):
    says("2_forward", "Larger starting weights make confident guesses at random, and start higher")
    says("6_bengio", r"ten times larger than before, so the first loss is above $\ln V$", "start at −3")
    settings, (inputs, targets) = ModernSettings(), ref.split_ngrams(data.train[:, :500])
    assert (settings.init_scale, settings.init_hid_bias) == (10 * Settings.init_scale, -3)
    params = initial_params(250, 3, 64, 128, scale=settings.init_scale, direct=True)
    x = ref.embed(inputs, params["word_embedding_weights"])
    hidden = np.tanh(params["embed_to_hid_weights"].T @ x + settings.init_hid_bias)
    logits = params["hid_to_output_weights"].T @ hidden + params["embed_to_output_weights"].T @ x
    assert ref.cross_entropy(ref.softmax(logits), ref.one_hot(targets, 250)) > np.log(250) + 0.2


def test_the_backward_pass(data):
    shown = says("3_backward", "are over 15 times the median", "A step against them lowers its loss")
    assert len(times := numbers("weights into", shown)[1::2]) == 3 and min(times) > 15
    assert numbers("a step against", shown) < numbers("as it is", shown) < numbers("a step along", shown)

    says("3_backward", "Could and should will move in similar directions, and so will his and their")
    cosines = np.reshape(numbers("(?:could|should|his|their) ", shown), (4, 4))
    assert min(cosines[0, 1], cosines[2, 3]) > 0.7 and abs(cosines[:2, 2:]).max() < 0.3

    says("3_backward", "The last slot's block has the largest values")
    params, (inputs, targets) = load_model().params, ref.split_ngrams(data.train[:, :100])
    _, hidden, output = ref.fprop(inputs, params)
    deriv = ref.logistic_derivative(
        hidden, params["hid_to_output_weights"] @ (output - ref.one_hot(targets, 250))
    )
    assert abs(params["embed_to_hid_weights"] @ deriv).reshape(3, -1).mean(axis=1).argmax() == 2


@pytest.mark.parametrize(
    ("stem", "sentence", "count"),
    [("3_backward", "The two agree to many decimal places", 5), ("6_bengio", "All six agree", 6)],
)
def test_the_gradient_checks_agree(stem, sentence, count):
    differences = numbers(r"\w+ +largest entry", says(stem, sentence))[1::2]
    assert len(differences) == count and max(differences) < 1e-8


def test_momentum_arrives_where_plain_steps_do_not():
    shown = says("4_training", "With momentum it gains speed along the valley, and arrives")
    _, plain, _, with_momentum = numbers("Paths down", shown)
    assert with_momentum < 0.01 and plain > 1


@pytest.mark.parametrize("stem", TRAINING)
def test_the_plateau_and_the_overfitting(stem):
    shown = says(stem, "about a third of an epoch", "lowest after about 10 epochs, and then rises")
    full, few = np.reshape(numbers(r"After \d+ epochs the loss", shown), (2, 4))
    assert few[0] < full[0] - 1 and 8 <= few[2] <= 12 and few[1] > few[3] + 0.3
    curve = np.transpose(load_record().seeds("defaults")[0].curves["training"])
    start, third, two_thirds = np.interp([0, 1 / 3, 2 / 3], *curve)
    assert start - third < 0.15 and third - two_thirds > 0.4


def test_validation_phrases_also_occur_in_training(data):
    seen = KneserNey(*ref.split_ngrams(data.train), 250).has_seen(*ref.split_ngrams(data.valid))
    says("4_training", f"{seen.mean():.0%} of their 4-grams also occur in the training set")


def test_the_neighbours():
    shown = says("5_exploring", "The first three pairs", "stay much closer than the last two")
    before, after = np.reshape(numbers(r"\w+ – ", shown), (5, 2)).T
    assert np.ptp(before) < 0.05 and 1.5 * after[:3].max() < after[3:].min()
    near = dict(re.findall(r"^(\w+) is \S+ from the origin.*\n(.*)", shown, re.M))
    says("5_exploring", "verbs (can, should)", "possessives (her, its)", "prepositions (within, under)")
    for word, others in {"could": "can should", "his": "her its", "in": "within under"}.items():
        assert set(others.split()) <= set(near[word].split())
    says("5_exploring", "look at night. Its neighbours are the closest of all")
    assert min(near, key=lambda word: numbers(" ", near[word])) == "night"
    shown = says(
        "classic", "Modal verbs (shall), possessives (her) and prepositions (within)", "there is york"
    )
    assert re.findall(r"^(?:would|his|in) +(\w+)", shown, re.M) == ["shall", "her", "within"]
    assert "after 'life in new', 'york'" in shown


def test_where_counting_fails(data):
    shown = says(
        "5_exploring",
        "two contexts that never occur in training",
        "Both find york, since in new york does occur in training. But should she never does",
        "offers what should she has. The network answers be",
    )
    assert shown.count("(0 training cases)") == 2
    assert re.findall(r"^ +(?:counting|network) +(\w+)", shown, re.M) == ["york", "york", "has", "be"]
    assert occurrences(data, "in new york") and not occurrences(data, "should she")
    says(
        "5_exploring",
        "she is nearly he, and should is nearly shall or would",
        "hardly ever stand side by side",
    )
    table = load_model().params["word_embedding_weights"]
    assert ref.nearest_words("she", table, data.vocab, 1)[0][0] == "he"
    assert {"shall", "would"} <= dict(ref.nearest_words("should", table, data.vocab, 3)).keys()
    assert occurrences(data, "could should") + occurrences(data, "should could") < 3


def test_the_contest_with_counting(data):
    shown = says("6_bengio", "Counting wins", "most of the gap to Kneser-Ney is gone")
    [counting], [first] = (numbers(f"Validation loss, {name}:", shown) for name in ("Kneser-Ney", "network"))
    [better] = numbers("Validation loss of the best epoch", shown)
    assert counting < better < (counting + first) / 2
    says("6_bengio", "The mixture beats both of its parts", "counting is better. On new ones, the network is")
    rows = [numbers(rf"{name} +(?=\d\.)", shown) for name in ("Kneser-Ney 4-gram", "Network", "Mixture")]
    _, test, _, seen, unseen = np.transpose(rows)
    assert (test.argmin(), list(seen.argsort()), list(unseen.argsort())) == (2, [0, 2, 1], [1, 2, 0])
    says("6_bengio", "States is frequent, but mostly after united")
    ends = data.train[-2:, data.train[-1] == data.vocab.index("states") + 1]
    assert (ends[0] == data.vocab.index("united") + 1).mean() > 0.5
