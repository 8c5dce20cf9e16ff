"""The record's losses as Markdown tables, which also read well as plain text."""

from nnlm_lab.language import _
from nnlm_lab.quiz.experiment_log import SPLITS, ExperimentLog
from nnlm_lab.quiz.grid import COMPARISONS, GRID, ZERO
from nnlm_lab.quiz.kinds import as_loss


def grid_rows() -> list[tuple[str, int]]:
    """Each setting, at each epoch at which it is compared with others."""
    asked = {(name, epoch) for each in COMPARISONS.values() for name in each.labels for epoch in each.epochs}
    return sorted({(ZERO, 0), *asked}, key=lambda row: (list(GRID).index(row[0]), row[1]))


def grid_table(record: ExperimentLog) -> str:
    rows = grid_rows()
    epochs = sorted({epoch for name, epoch in rows if epoch})
    noise = _(
        "Run-to-run noise of the validation loss after epochs {epochs}: {noise}.",
        epochs=", ".join(map(str, epochs)),
        noise=", ".join(f"{record.noise('validation', epoch):.3f}" for epoch in epochs),
    )
    table = _losses(record, [(name, name, epoch) for name, epoch in rows])
    return f"{table}\n\n{noise}"


def comparison_table(record: ExperimentLog, name: str) -> str:
    labels, epochs = COMPARISONS[name].labels, COMPARISONS[name].epochs
    return _losses(record, [(label, run, epoch) for epoch in epochs for run, label in labels.items()])


def table(rows: list[list[str]]) -> str:
    """The first row is the header. The first column is set left, and the others right."""
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    lines = [[row[0].ljust(first), *map(str.rjust, row[1:], others)] for row in rows]
    lines.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in others)])
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _losses(record: ExperimentLog, rows: list[tuple[str, str, int]]) -> str:
    cells = [
        [label, str(epoch), *(as_loss(record.loss(name, split, epoch)) for split in SPLITS)]
        for label, name, epoch in rows
    ]
    return table([[_("Setting"), _("Epochs"), _("Training"), _("Validation")], *cells])
