import itertools
import math
import os
import re
import sys
import time

import nbformat
import numpy as np
import psutil
import pytest
from nbclient import NotebookClient
from threadpoolctl import threadpool_info, threadpool_limits

from nnlm_lab.model.training import mean_loss, train


def run(losses, batches, epochs=1, validate=lambda: 0.5, **options):
    losses = iter(losses)
    return train(
        lambda *_: next(losses), [(0, 0)] * batches, validate, epochs=epochs, vocab_size=9, **options
    )


def test_losses_are_reported_as_the_original_reports_them():
    history = run(np.arange(2100) / 1000, batches=1050, epochs=2)
    assert len(history.train_curve) == 22
    assert history.train_curve[0] == pytest.approx((100 / 1050, 0.0495))
    assert history.train_curve[10] == pytest.approx((1, 1.0245))
    assert [at for at, _ in history.valid_curve] == pytest.approx([1000 / 1050, 1, 1 + 1000 / 1050, 2])
    assert history.epoch_train == pytest.approx([0.5245, 1.5745])
    assert not history.diverged


@pytest.mark.parametrize("overflowed", [math.nan, math.inf])
def test_training_stops_at_the_first_loss_that_is_not_finite(overflowed, capsys):
    assert run([1, 1, overflowed], batches=50, epochs=9).diverged
    assert run([1, 1], batches=2, epochs=9, validate=lambda: overflowed).diverged
    assert capsys.readouterr().err.count("diverged") == 2


def test_a_split_is_evaluated_in_chunks_that_count_by_their_size():
    targets, sizes = np.arange(1234), []

    def batch_loss(input_batch, target_batch):
        sizes.append(len(target_batch))
        return target_batch.mean()

    assert mean_loss(batch_loss, targets[None], targets, 250) == pytest.approx(targets.mean())
    assert len(set(sizes)) > 1


def test_a_log_gets_a_few_whole_lines(capsys):
    run(itertools.repeat(1), batches=300, epochs=40)
    out, err = capsys.readouterr()
    assert out == "" and "\r" not in err
    assert [line.split()[1] for line in err.splitlines()] == [f"{epoch}/40" for epoch in range(4, 41, 4)]


def test_a_terminal_gets_one_line_that_is_redrawn(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    run(itertools.repeat(1), batches=300, epochs=10)
    err = capsys.readouterr().err
    last = err.split("\r")[-1]
    assert err.count("\n") == 1 and len(last) <= 80
    assert last.startswith("epoch 10/10 100%") and last.endswith("running loss 1.000, validation 0.500\n")


def test_quiet_shows_nothing(capsys):
    assert run(itertools.repeat(99), batches=300, quiet=True).diverged
    assert capsys.readouterr() == ("", "")


def test_a_notebook_shows_the_running_loss_and_saves_one_line():
    source = (
        "from nnlm_lab.model.training import train\n"
        "history = train(lambda *_: 1, [(0, 0)] * 300, lambda: 0.5, epochs=40, vocab_size=9)"
    )
    notebook, shown = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)]), []

    class Watcher(NotebookClient):
        def process_message(self, message, *args):
            shown.append(message["content"].get("data", {}).get("text/plain", ""))
            return super().process_message(message, *args)

    Watcher(notebook).execute()
    assert any("epoch 1/40" in text and "running loss 1.000" in text for text in shown)
    [bar] = notebook.cells[0].outputs  # Nothing goes to stderr, which is shown in red.
    assert bar.data["text/plain"].startswith("epoch 40/40 100%")


def test_a_slow_function_is_named_after_two_batches(capsys):
    def affine():
        time.sleep(0.2)

    def step(*_):
        if next(calls) == 2:
            raise KeyboardInterrupt
        affine()
        return 1

    calls = itertools.count()
    train(step, [(0, 0)] * 10_000, lambda: 0.5, epochs=10, vocab_size=9)
    assert re.search(r"will take about \d+ hours.\n  `affine` takes \d+%", capsys.readouterr().err)


def test_a_print_at_every_batch_does_not_flood(capsys):
    def step(*_):
        print("shape", (200, 100))
        return 1

    train(step, [(0, 0)] * 500, lambda: 0.5, epochs=3, vocab_size=9, after_epoch=lambda _: print("an epoch"))
    out, err = capsys.readouterr()
    assert out.count("shape (200, 100)\n") == 20 and out.count("the rest is hidden") == 1
    assert out.count("an epoch") == 3 and "epoch 3/3 100%" in err


@pytest.mark.parametrize(("busy", "allowed", "threads"), [(0, 2, 2), (100, 2, 1), (0, 1, 1)])
def test_blas_gets_the_free_cores_and_no_more_than_the_user_allows(monkeypatch, busy, allowed, threads):
    def in_use(*_):
        return max(each["num_threads"] for each in threadpool_info() if each["user_api"] == "blas")

    monkeypatch.setattr(psutil, "cpu_percent", lambda percpu: [0, busy])
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1}, raising=False)
    monkeypatch.setattr(time, "process_time", lambda: 0.0)
    monkeypatch.setattr(time, "monotonic", itertools.count().__next__)
    with threadpool_limits(allowed, "blas"):
        assert train(in_use, [(0, 0)], in_use, epochs=2, vocab_size=9).epoch_train == [allowed, threads]
        assert in_use() == allowed
