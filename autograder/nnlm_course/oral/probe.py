"""The `run` of an exam that asks what quoted code does. This file's source goes to the confined worker."""

from typing import Any

from nnlm_lab.checker.custom import through
from nnlm_lab.checker.inspecting import home_of


def run(answer: Any, name: str, source: str, own_run: str, *arguments: Any) -> Any:
    """Define `name` from the source, among the answer's globals, and use it as the exercise does.

    If the source calls `_seen`, this returns its arguments' sizes and each shape that was always the same.
    """
    shapes: dict[str, set[tuple[int, ...]]] = {}
    given: list[Any] = []

    def seen(key: str, value: Any) -> Any:
        shapes.setdefault(key, set()).add(tuple(getattr(value, "shape", ())))
        return value

    def called(*values: Any) -> None:
        given[:] = given or map(sizes, values)

    names = {**home_of(answer), "_seen": seen, "_called": called}
    exec(compile(source, "<sheet>", "exec"), names)
    result = through(own_run, names[name])(*arguments)
    steady = {key: str(*found) for key, found in shapes.items() if len(found) == 1 and () not in found}
    return (given, steady) if given else result


def sizes(value: Any) -> str:
    """A value as the page shows it when only its size matters: an array is shape(4, 5)."""
    if getattr(value, "shape", ()):
        return f"shape{tuple(value.shape)}"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key!r}: {sizes(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        inside = ", ".join(map(sizes, value))
        return f"[{inside}]" if isinstance(value, list) else f"({inside}{',' if len(value) == 1 else ''})"
    if isinstance(value, float):
        return str(float(f"{value:.3g}"))
    if isinstance(value, str | int | None):
        return repr(value) if isinstance(value, str) else str(value)
    return f"<{type(value).__name__}>"
