"""The figures of the notebooks. They draw what they are given, and compute no part of the network."""

from nnlm_lab.plots.architecture import architecture
from nnlm_lab.plots.curves import curves, loss_curves, momentum_paths, predictions
from nnlm_lab.plots.diagrams import graph, grids
from nnlm_lab.plots.matrices import derivative_blocks, error_bars, product, repeated_word
from nnlm_lab.plots.typing_box import prediction_box
from nnlm_lab.plots.word_map import word_map

__all__ = [
    "architecture",
    "curves",
    "derivative_blocks",
    "error_bars",
    "graph",
    "grids",
    "loss_curves",
    "momentum_paths",
    "prediction_box",
    "predictions",
    "product",
    "repeated_word",
    "word_map",
]
