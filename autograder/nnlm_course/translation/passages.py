"""The passages of a cell: paragraphs, docstrings, comments and printed text.

Each function puts `say(passage, note)` in the place of each passage. So one walk both finds and translates
them. `note` tells a translator what kind of text it is.
"""

import ast
import inspect
import io
import re
import textwrap
import tokenize
from collections.abc import Callable, Iterator
from contextlib import suppress

from nnlm_lab.notebooks.markers import HIDDEN_TESTS, MARKER, blocks
from nnlm_lab.syntax import as_python

Say = Callable[[str, str], str]
Edit = tuple[int, int, str]  # From and to, in bytes, as `ast` counts.

FORMULA = re.compile(r"\$\$.+?\$\$|\$[^$\n]+\$", re.S)
CODE = re.compile(r"`[^`]+`")
POINTS = re.compile(r" +\((?:([\d.,+ ]+) (?:point|pt|mark)s?( each)?|(given|not graded))\)$", re.I)
_WORD = re.compile(r"[^\W\d_]{2}")
_MARKER = rf"(?:{MARKER}|YOUR CODE HERE)"
_BLOCK = re.compile(
    rf"^```(?P<language>.*)\n(?P<code>(?s:.*?))^```.*|^.*{_MARKER}.*|^(?P<level>#+ +)(?P<heading>.*)"
    rf"|^(?P<paragraph>.*\S.*(?:\n(?!```|#+ |.*{_MARKER}).*\S.*)*)",
    re.M,
)
_COMMENT = re.compile(r"(#+ *(?:@title |@markdown )?)(.*)")
# What these are given is drawn in a figure, is looked up, or is text of the corpus.
_KEEPS_ENGLISH = re.compile(r"(plots|experiments|re|plt)\.|example_|tokenize$|context_ids$")


def in_markdown(text: str, say: Say, with_points: Callable[[str, re.Match[str]], str] | None = None) -> str:
    """A heading's points may be changed, so they are no part of its passage. `with_points` adds them."""

    def said(passage: str, note: str) -> str:
        return say(passage, note) if _WORD.search(CODE.sub("", FORMULA.sub("", passage))) else passage

    def block(found: re.Match[str]) -> str:
        if found["language"] == "python":
            return f"```python\n{in_code(found['code'], say)}```"
        if heading := found["heading"]:
            title, points = said(POINTS.sub("", heading), "Heading"), POINTS.search(heading)
            return found["level"] + (with_points(title, points) if points and with_points else title)
        is_prose = found["paragraph"] and not found[0].startswith("    ")  # Indented, it is a command.
        return said(found[0], "Markdown") if is_prose else found[0]

    return _BLOCK.sub(block, text)


def in_code(source: str, say: Say) -> str:
    """Code that is no Python, and a hidden block, are left as they are."""
    python = source if _parsed(source) else as_python(source)
    if not (tree := _parsed(python)):
        return source
    lines = source.split("\n")
    ours = {n for n, (a, b) in enumerate(zip(lines, python.split("\n"), strict=False), 1) if a == b}
    for inside in filter(None, blocks(source, HIDDEN_TESTS)):
        first = source.count("\n", 0, source.rindex(inside)) + 1
        ours -= set(range(first, first + len(inside.splitlines())))
    starts = [0, 0]
    for line in lines:
        starts.append(starts[-1] + len(line.encode()) + 1)
    edits = list(_comments(python, say, starts, ours))
    for node, note in _strings(tree, shown=False):
        if node.lineno in ours and (new := _string(node, say, note, lines[node.lineno - 1].strip())):
            end = starts[node.end_lineno or 0] + (node.end_col_offset or 0)
            edits.append((starts[node.lineno] + node.col_offset, end, new))
    result = source.encode()
    for start, end, new in sorted(edits, reverse=True):
        result = result[:start] + new.encode() + result[end:]
    return result.decode() if _parsed(as_python(result.decode())) else source


def hidden_phrases(source: str) -> Iterator[str]:
    """Those of a hidden block. They stay English there, as they are ids too, until `check` says them."""
    for tree in filter(None, map(_parsed, blocks(source, HIDDEN_TESTS))):
        nodes = list(ast.walk(tree))
        skipped = {node.value for node in nodes if isinstance(node, ast.Expr)}
        skipped.update(*(node.values for node in nodes if isinstance(node, ast.JoinedStr)))
        found = [node for node in nodes if isinstance(node, ast.Constant) and node not in skipped]
        yield from map(_text, sorted(filter(_is_phrase, found), key=lambda node: node.lineno))


def _parsed(source: str) -> ast.Module | None:
    with suppress(SyntaxError, ValueError):
        return ast.parse(source)
    return None


def _comments(source: str, say: Say, starts: list[int], ours: set[int]) -> Iterator[Edit]:
    """Whole-line comments that follow each other are one passage."""
    groups: list[list[tokenize.TokenInfo]] = []
    for token in tokenize.generate_tokens(io.StringIO(source).readline):
        if token.type == tokenize.COMMENT and token.start[0] in ours and _is_prose(token.string):
            last = groups[-1][-1] if groups else None
            if last and token.start == (last.start[0] + 1, last.start[1]) and _is_alone(last, token):
                groups[-1].append(token)
            else:
                groups.append([token])
    for group in groups:
        first, last, sign = group[0], group[-1], _COMMENT.sub(r"\1", group[0].string)
        text = " ".join(_COMMENT.sub(r"\2", token.string).strip() for token in group)
        if (new := say(text, "Comment")) != text:
            start = starts[first.start[0]] + len(first.line[: first.start[1]].encode())
            between = f"\n{' ' * first.start[1]}{sign}"
            yield start, starts[last.start[0] + 1] - 1, sign + between.join(new.splitlines())


def _is_alone(*comments: tokenize.TokenInfo) -> bool:
    return all(each.line.lstrip().startswith("# ") and "# @" not in each.string for each in comments)


def _is_prose(comment: str) -> bool:
    """Not a marker, an order to a tool, or code that is switched off."""
    text = _COMMENT.sub(r"\2", comment)
    if not _WORD.search(text) or re.search(rf"{_MARKER}|^(@param|noqa|type:|fmt:)", text):
        return False
    return not (_parsed(text) and re.search(r"[=(]|^(return|import|from) ", text.partition("#")[0]))


def _text(node: ast.AST) -> str:
    """A string's text. The fields of an f-string are numbered."""
    if isinstance(node, ast.JoinedStr):
        numbers = iter(range(len(node.values)))
        return "".join(
            re.sub(r"[{}]", r"\g<0>\g<0>", _text(part))
            if isinstance(part, ast.Constant)
            else f"{{{next(numbers)}}}"
            for part in node.values
        )
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else ""


def _is_phrase(node: ast.AST) -> bool:
    return " " in _text(node).strip() and bool(_WORD.search(_text(node)))


def _strings(node: ast.AST, shown: bool) -> Iterator[tuple[ast.expr, str]]:
    """Docstrings, all words that are `shown` by `print` or `raise`, and any other phrase."""
    match node:
        case ast.Expr(ast.Constant(str()) as docstring):
            yield docstring, "Docstring"
        case ast.Constant() | ast.JoinedStr():
            if shown or _is_phrase(node):
                yield node, "Printed text" if shown else "Keep it if it is corpus text, or a figure's label"
        case ast.Call(callee, _, keywords) if _KEEPS_ENGLISH.match(ast.unparse(callee)):
            yield from ((each.value, "Alt text") for each in keywords if each.arg == "alt")
        case ast.Dict(keys, values) if any(key and _is_phrase(key) for key in keys):
            for key, value in zip(keys, values, strict=True):
                yield from [(key, "Keep it if it is a figure's label")] if key else []
                yield from _strings(value, shown=False)
        case ast.Subscript(value) | ast.Attribute(value):
            yield from _strings(value, shown=False)
        case _:
            prints = isinstance(node, ast.Call) and re.fullmatch(r"print|\w+Error", ast.unparse(node.func))
            is_shown = bool(prints) or (shown and isinstance(node, ast.IfExp | ast.FormattedValue))
            for child in ast.iter_child_nodes(node):
                yield from _strings(child, is_shown)


def _string(node: ast.expr, say: Say, note: str, line: str) -> str:
    """The source of a string in its new words, or "" if they are the same."""
    if note == "Docstring":
        old = inspect.cleandoc(_text(node))
        if not old or (new := say(old, note)) == old:
            return ""
        body = new.replace("\\", "\\\\").replace('"""', r"\"\"\"") + ("\n" if "\n" in new else "")
        source = '"""' + re.sub(r'"\Z', '" ', body) + '"""'
        return textwrap.indent(source, " " * node.col_offset).lstrip()
    old, before = _text(node), ast.dump(node)
    new = old.replace(old.strip(), say(old.strip(), f"{note}: {line}")) if _WORD.search(old) else old
    fields = [part for part in getattr(node, "values", []) if isinstance(part, ast.FormattedValue)]
    for inner, _note in (
        found for field in fields for found in _strings(field, shown=note == "Printed text")
    ):
        if isinstance(inner, ast.Constant) and _WORD.search(_text(inner)):
            inner.value = say(_text(inner), f"{note}: {line}")
    if (new, ast.dump(node)) == (old, before):
        return ""
    quoted = '"' + new.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
    if not isinstance(node, ast.JoinedStr):
        return quoted
    return "f" + re.sub(r"\{\{|\{(\d+)\}", lambda m: ast.unparse(fields[int(m[1])]) if m[1] else m[0], quoted)
