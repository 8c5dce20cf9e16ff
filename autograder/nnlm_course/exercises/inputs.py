"""Inputs that tell mistakes apart.

The real network's would not: with weights of 0.01 and biases of 0, a flipped logistic moves the loss by 1e-5.
So values are of order 1, biases vary, all sizes differ, and ids are planted at both ends and in repeats.

A hidden case is a visible one with its numbers shrunk and its words renamed. It has the same sizes, signs and
repeats, so it defeats a replay of the visible outputs, and tests nothing new.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from nnlm_lab.arrays import Array, Params

_WORDS = "all set just show being money over both years four through during go still children before"


@dataclass(frozen=True)
class Call:
    """The arguments of one case. See `nnlm_lab.checker.exam.Case` for the rest."""

    arguments: tuple[Any, ...]
    sizes: dict[str, float] = field(default_factory=dict)
    traits: tuple[str, ...] = ()
    edge: bool = False
    accepted: tuple[float, float] | None = None


@dataclass(frozen=True)
class Sample:
    """One set of sizes, and random arrays of those sizes. `rng` depends on the seed, and `fixed` never."""

    rng: np.random.Generator
    fixed: np.random.Generator
    hidden: bool
    V: int
    D: int
    C: int
    H: int
    B: int

    def call(self, *arguments: Any, traits: tuple[str, ...] = (), **settings: float) -> Call:
        return Call(arguments, {**{name: getattr(self, name) for name in "BVCDH"}, **settings}, traits)

    def edge(self, trait: str, *arguments: Any, accepted: tuple[float, float] | None = None) -> Call:
        return Call(arguments, traits=(trait,), edge=True, accepted=accepted)

    def values(self, *shape: int, spread: float = 1.5) -> Array:
        """Distinct numbers of both signs, short enough to read."""
        steps = np.setdiff1d(np.arange(-100, 101), [0]) * spread / 101  # So that all three decimals count.
        return self.shrunk(self.fixed.choice(steps, shape, replace=math.prod(shape) > len(steps))).round(3)

    def shrunk(self, values: Array) -> Array:
        return values * self.rng.uniform(0.7, 0.95, values.shape) if self.hidden else values

    def renamed(self, ids: Array, count: int) -> Array:
        """In a hidden case, the words between the first and the last change places."""
        names = np.arange(count)
        while self.hidden and (names == np.arange(count)).all():
            self.rng.shuffle(names[1:-1])
        return names[ids]

    def shares(self, *shape: int) -> Array:
        """Numbers spread over (0, 1), like the states of logistic units."""
        return (0.5 + self.values(*shape, spread=0.45)).round(3)

    def probabilities(self) -> Array:
        """(V, B), with no ties within a column, and none so small that a guard in a logarithm matters."""
        ranks = np.array([self.fixed.choice(3 * self.V, self.V, replace=False) for _ in range(self.B)])
        weights = ranks + 4 - self.shrunk(np.ones(ranks.shape))
        return np.ascontiguousarray(weights.T / weights.sum(axis=1))

    def targets(self) -> Array:
        """(B,) ids. A batch has word 0 and a repeat, and has the last word only if it is longer than V."""
        ids = self.fixed.integers(1, self.V - 1, self.B)
        if self.B > 1:
            ids[1], ids[-1] = 0, ids[0]
            ids[2] = self.V - 1 if self.B >= self.V else 1 + ids[0] % (self.V - 2)
        return self.renamed(ids, self.V)

    def expanded_targets(self) -> Array:
        return np.equal.outer(np.arange(self.V), self.targets()).astype(float)

    def inputs(self) -> Array:
        """(C, B) ids with both ends of the table, an unused word, and repeats in a slot and in a case."""
        if self.B == 1:
            return self.distinct_inputs()
        unused, repeated = self.fixed.choice(np.arange(1, self.V - 1), 2, replace=False)
        ids = self.fixed.choice(np.setdiff1d(np.arange(self.V), [unused]), (self.C, self.B))
        ids[0] = self.fixed.choice(np.setdiff1d(np.arange(self.V), [unused, repeated]), self.B)
        ids[0, [0, 3]] = ids[1, 0] = repeated
        ids[0, 1], ids[-1, 1], ids[1, 2] = 0, self.V - 1, 0
        return self.renamed(ids, self.V)

    def distinct_inputs(self) -> Array:
        """(C, B) ids with word 0, in which no word is repeated, and the last word is absent."""
        ids = np.append(self.fixed.permutation(np.arange(1, self.V - 1))[: self.C * self.B - 1], 0)
        return self.renamed(ids.reshape(self.C, self.B), self.V)

    def params(self) -> Params:
        return {
            "word_embedding_weights": self.values(self.V, self.D),
            "embed_to_hid_weights": self.values(self.C * self.D, self.H, spread=0.8),
            "hid_to_output_weights": self.values(self.H, self.V),
            "hid_bias": self.values(self.H, 1, spread=1),
            "output_bias": self.values(self.V, 1, spread=1),
        }

    def vocab(self) -> list[str]:
        return self.fixed.choice(_WORDS.split(), self.V, replace=False).tolist()


@dataclass(frozen=True)
class Draw:
    """The sizes of an exam. One case and square arrays hide some mistakes, which helps to name them."""

    main: Sample
    other: Sample
    square: Sample

    @property
    def single(self) -> Sample:
        return replace(self.main, B=1)

    def ordinary(self, make: Callable[[Sample], tuple[Any, ...]], *, context: bool = False) -> list[Call]:
        """A call for each set of sizes. With `context`, the exercise has to cope with any C."""
        calls = []
        for sample in (self.main, self.other, self.single, self.square):
            traits = ("batch",) * (sample.B > 1) + ("other context",) * (context and sample.C != 3)
            calls.append(sample.call(*make(sample), traits=traits))
        return calls


def with_large(calls: list[Call], *places: int) -> list[Call]:
    """Add the first call again, with these arguments 1000 times as large. A clip or a cap shows there."""
    first = calls[0]
    arguments = tuple(each * 1000 if place in places else each for place, each in enumerate(first.arguments))
    return [*calls, Call(arguments, traits=(*first.traits, "large values"), edge=True)]


def with_repeats(calls: list[Call]) -> list[Call]:
    """Mark the batches, all of which repeat a word, for an exercise in which that matters."""
    return [
        replace(call, traits=(*call.traits, "repeats")) if "batch" in call.traits else call for call in calls
    ]


def visible_draw(rng: np.random.Generator) -> Draw:
    return _draw(rng, hidden=False)


def hidden_draw(rng: np.random.Generator) -> Draw:
    return _draw(rng, hidden=True)


def _draw(rng: np.random.Generator, *, hidden: bool) -> Draw:
    sample = partial(Sample, rng, np.random.default_rng(0), hidden)
    return Draw(
        main=sample(V=7, D=2, C=3, H=4, B=5),
        other=sample(V=5, D=3, C=4, H=7, B=6),
        square=sample(V=4, D=2, C=2, H=4, B=4),
    )
