"""The masters' gradients and AdamW step against PyTorch's, in float64."""

import numpy as np
import pytest

import nnlm_ref
from nnlm_lab import initial_params

pytestmark = pytest.mark.slow

IDS, TARGETS = np.array([[0, 2, 2], [3, 2, 0]]), np.array([1, 4, 1])


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch", reason="needs PyTorch: pip install torch")


def close(ours, theirs):
    return np.shape(ours) == theirs.shape and np.abs(ours - theirs.detach().numpy()).max() < 1e-8


def same(operation):
    return lambda lessons, *x: operation(*x), lambda torch, *x: operation(*x)


# The shapes of an operation's inputs, ours, and PyTorch's.
OPERATIONS = {
    "add": ([(3, 1), (2, 3, 4)], *same(lambda a, b: a + b)),
    "multiply": ([(2, 1, 4), (3, 1)], *same(lambda a, b: a * b * a)),
    "matmul": ([(2, 1, 3, 4), (5, 4, 2)], *same(lambda a, b: a @ b)),
    "lookup": ([(4, 3)], *same(lambda a: a[IDS])),
    "reshape": ([(2, 6)], *same(lambda a: a.reshape(3, 4))),
    "sum": ([(2, 3)], *same(lambda a: a.sum())),
    "relu": ([(3, 4)], *same(lambda a: a.relu())),
    "sigmoid": ([(3, 4)], *same(lambda a: a.sigmoid())),
    "transpose": ([(2, 3, 4)], lambda _, a: a.transpose(1, 2, 0), lambda _, a: a.permute(1, 2, 0)),
    "loss": (
        [(3, 5)],
        lambda _, a: a.softmax_loss(TARGETS),
        lambda torch, a: torch.nn.functional.cross_entropy(a, torch.tensor(TARGETS)),
    ),
    "attention": (
        [(2, 3, 5, 4)] * 3,
        lambda lessons, *qkv: lessons.attend(*qkv),
        lambda torch, *qkv: torch.nn.functional.scaled_dot_product_attention(*qkv, is_causal=True),
    ),
    "layer norm": (
        [(2, 3, 5), (5,), (5,)],
        lambda lessons, *x: lessons.norm(*x),
        lambda torch, x, *w: torch.nn.functional.layer_norm(x, [5], *w),
    ),
    "split": (
        [(2, 5, 12)],
        lambda lessons, x: lessons.split(x, 3),
        lambda torch, x: torch.stack(x.chunk(3, -1), 1),
    ),
    "merge": (
        [(2, 3, 5, 4)],
        lambda lessons, x: lessons.merge(x),
        lambda torch, x: torch.cat(x.unbind(1), -1),
    ),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_an_operation_and_its_gradients(lessons, torch, name):
    shapes, ours, theirs = OPERATIONS[name]
    rng = np.random.default_rng(0)
    arrays = [rng.normal(size=shape) for shape in shapes]
    our_inputs = [lessons.Tensor(each) for each in arrays]
    their_inputs = [torch.tensor(each, requires_grad=True) for each in arrays]
    our_output, their_output = ours(lessons, *our_inputs), theirs(torch, *their_inputs)
    deriv = rng.normal(size=our_output.shape)
    (our_output * lessons.Tensor(deriv)).sum().backward()
    (their_output * torch.tensor(deriv)).sum().backward()
    assert close(our_output.data, their_output)
    assert all(close(a.grad, b.grad) for a, b in zip(our_inputs, their_inputs, strict=True))


def test_softmax_backward(lessons, torch):
    logits, deriv = np.random.default_rng(0).normal(size=(2, 3, 4, 5))
    (theirs := torch.tensor(logits, requires_grad=True)).softmax(-1).backward(torch.tensor(deriv))
    assert close(lessons.softmax_backward(lessons.softmax_rows(logits), deriv), theirs.grad)


def test_the_trained_gpts_loss_and_every_gradient(lessons, torch):
    windows = lessons.whole_windows(lessons.ids["test"])[:4]
    exact = {name: values.astype(float) for name, values in lessons.trained[lessons.gpt].items()}
    ours = lessons.tensors(exact)
    theirs = {name: torch.tensor(values, requires_grad=True) for name, values in exact.items()}
    lessons.torch_loss.__globals__["F"] = torch.nn.functional
    (our_loss := lessons.window_loss(lessons.gpt, ours, windows)).backward()
    (their_loss := lessons.torch_loss(theirs, torch.tensor(windows))).backward()
    assert close(our_loss.data, their_loss)
    assert len(ours) == 24 and all(close(ours[name].grad, theirs[name].grad) for name in ours)


@pytest.mark.parametrize("size", [1, 1e-7])
def test_adamw_over_twenty_steps(lessons, torch, size):
    rng = np.random.default_rng(0)
    weights, m, v = rng.normal(size=(3, 4)), np.zeros((3, 4)), np.zeros((3, 4))
    theirs = torch.tensor(weights, requires_grad=True)
    optimizer = torch.optim.AdamW([theirs], 0.05, (0.8, 0.95), 1e-8, 0.3)
    for step in range(1, 21):
        theirs.grad = torch.tensor(gradient := rng.normal(0, size, (3, 4)))
        optimizer.step()
        weights, m, v = lessons.adamw_step(weights, m, v, gradient, step, 0.05, 0.8, 0.95, 1e-8, 0.3)
        state = optimizer.state[theirs]
        assert close(weights, theirs) and close(m, state["exp_avg"]) and close(v, state["exp_avg_sq"])


def test_the_engine_gives_the_five_gradients_of_the_reference(lessons):
    rng = np.random.default_rng(0)
    params = {name: rng.normal(size=values.shape) for name, values in initial_params(7, 3, 2, 4).items()}
    batch, targets = rng.integers(7, size=(3, 9)), nnlm_ref.one_hot(rng.integers(7, size=9), 7)
    expected = nnlm_ref.bprop(batch, targets, nnlm_ref.fprop(batch, params), params)
    found = lessons.five_gradients(batch, targets, params)
    assert found.keys() == expected.keys()
    assert all(found[name] == pytest.approx(expected[name], abs=1e-8) for name in expected)
