"""The one place where the bytes of an instructor's file become text."""

import codecs

import chardet

from nnlm_lab.errors import KitError

_ADVICE = "Give --encoding, such as cp1252 (Western Windows), gb18030 (Chinese Windows) or utf-16."


def decode(content: bytes, label: str, encoding: str | None) -> tuple[str, str]:
    """The text and its encoding, which is guessed unless it is given. Errors call the content `label`."""
    encoding = encoding or chardet.detect(content, max_bytes=len(content) + 1)["encoding"] or "utf-8"
    try:
        return content.decode(encoding), codecs.lookup(encoding).name
    except LookupError as error:
        raise KitError(f"{encoding!r} is not the name of an encoding. {_ADVICE}") from error
    except UnicodeError as error:
        line = content.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise KitError(f"{label} is not in the encoding {encoding} (see line {line}). {_ADVICE}") from error
