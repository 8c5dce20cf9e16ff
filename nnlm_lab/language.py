"""The sentences that a student reads. Each is whole and has named fields, so that it can be translated."""


def _(sentence: str, /, **fields: object) -> str:
    """The sentence with its fields filled in: `_("{name} is borrowed.", name=name)`."""
    return sentence.format(**fields) if fields else sentence


def N_(sentence: str) -> str:
    """Mark a sentence in a constant. Pass it to `_` where it is used."""
    return sentence
