"""Errors that have one usual cause, such as the slips of people who come from Octave or plain Python."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from nnlm_lab.checker.syntax_errors import from_syntax_error
from nnlm_lab.checker.trial import Diagnosis, quoting
from nnlm_lab.language import N_, _


@dataclass(frozen=True)
class _Slip:
    """`error` is a pattern for "Type: text", and `call` one for the name of the function that was called."""

    id: str | None
    error: str
    cause: str
    advice: str = ""
    call: str = ".*"
    source: str = ""  # A pattern for the student's line.
    operand: str | None = None  # The kind that the first operand must have.
    in_calls: bool = True  # Whether it is still the cause when a library or another exercise raises it.

    def fits(self, error: dict[str, Any]) -> bool:
        kinds = [operand["kind"] for operand in error.get("operands", [])]
        return bool(
            re.match(self.error, f"{error['type']}: {error['text']}", re.S)
            and re.match(self.source, error.get("source", ""))
            and re.fullmatch(self.call, error.get("call", ""))
            and (self.in_calls or error.get("raised_in") == error.get("function"))
            and self.operand in (None, *kinds[:1])
        )


CARET = Diagnosis(
    "caret_power",
    N_("it uses ^ for a power, as Octave does."),
    N_("In Python ^ is exclusive or. The power is **, and np.exp gives powers of e."),
)
_UNKNOWN_STEP = N_("The checker does not know which step is at fault.")
_OCTAVE = ("end", "repmat", "numel", "length", "true", "false", "bsxfun")
_BAD_CALL = (
    r"TypeError: .*(\(\) (takes|missing|got|given)|invalid keyword|expected at (most|least)"
    r"|given by name .* and position)"
)
_AMBIGUOUS = "ValueError: The truth value of an array"
_NOT_ONE_INDEX = "TypeError: only integer scalar arrays"
_NOT_ONE_NUMBER = "TypeError: only (length-1|size-1|0-dimensional) arrays"

# The first that fits counts, so the narrow ones come first.
_SLIPS = (
    _Slip(
        "leftover_raise",
        "NotImplementedError",
        N_("the line `raise NotImplementedError()` is still there, and stops your code."),
        N_("Delete that line, and run the cell again."),
    ),
    _Slip(
        "exit_called",
        "SystemExit",
        N_("it calls exit(), which would stop the whole notebook."),
        N_("Return a result instead."),
    ),
    _Slip("endless_recursion", "RecursionError", N_("it calls itself without end.")),
    _Slip(
        "missing_module",
        "(ModuleNotFound|Import)Error",
        N_("it imports something that is not available here."),
        N_("Check the spelling. NumPy is all that an exercise needs."),
    ),
    _Slip(
        "used_before_set",
        "UnboundLocalError",
        N_("a variable is used before it has a value."),
        N_("Set it before that line. A name that a function assigns to is local in the whole function."),
    ),
    _Slip(
        "tile_like_repmat",
        _BAD_CALL,
        N_("np.tile is called like Octave's repmat, with separate counts."),
        N_("np.tile takes all its counts in one tuple."),
        call=r"\.?tile",
    ),
    _Slip(
        "arrays_not_in_a_list",
        f"{_BAD_CALL}|{_NOT_ONE_INDEX}|TypeError: arrays to stack must|.*first input argument needs",
        N_("the arrays to be joined are not given as one list."),
        N_("NumPy's joining functions take one list of arrays, in brackets of its own."),
        call=r"\.?(concatenate|[vhd]?stack|column_stack)",
    ),
    _Slip(
        "builtin_max",
        f"{_AMBIGUOUS}|{_BAD_CALL}",
        N_("it uses Python's own max or min, which is not NumPy's."),
        N_("Python's compares whole rows, and has no axis. Use NumPy's function for arrays."),
        call="max|min",
    ),
    _Slip(
        "builtin_sum",
        _BAD_CALL,
        N_("it uses Python's own sum, which is not NumPy's."),
        N_("Python's has no axis. Use NumPy's sum for arrays."),
        call="sum",
    ),
    _Slip(
        "append_takes_one",
        _BAD_CALL,
        N_("a list's append is given more than one item."),
        N_("A pair is one item, in brackets of its own."),
        call=r"\.append",
        operand="list",
    ),
    _Slip(
        "unknown_keyword",
        "TypeError: .*(unexpected keyword|invalid keyword|takes no keyword)",
        N_("a function is given a keyword that it does not have."),
        N_("Look it up with help(). A function of the same name in another library may have other keywords."),
    ),
    _Slip(
        "shape_not_a_tuple",
        r"TypeError: Cannot interpret '(np.int\d+\()?\d+\)?' as a data type",
        N_("a shape is given as two arguments."),
        N_("A shape is one tuple, in brackets of its own."),
    ),
    _Slip(
        "wrong_argument_count",
        _BAD_CALL,
        N_("a function is called with too many or too few arguments."),
        N_("Compare the call with the function's def line, or with its help()."),
    ),
    _Slip(
        "list_compared",
        "ValueError: Calling nonzero on 0d|IndexError",
        N_("a whole list is compared with one value, which gives a single False."),
        N_("Only an array compares entry by entry. A list has its own method to find an item."),
        call=r"\.(where|nonzero)",
        operand="bool",
    ),
    _Slip(
        "none_used",
        "(Type|Attribute)Error: .*NoneType",
        N_("it uses a value that is None."),
        N_("sort, append and np.add.at work in place and return None. So does a function with no return."),
    ),
    _Slip(
        "method_not_called",
        "(Type|Attribute)Error: .*'(builtin_function_or_method|method|function|.*ufunc|.*Dispatcher)'",
        N_("a function or method is used without being called."),
        N_("A call needs round brackets."),
    ),
    _Slip(
        "array_as_number",
        _NOT_ONE_NUMBER,
        N_("an array is used where one number is needed."),
        N_("Check its shape. Even an array with one entry is not a number."),
        call="float|int|",
    ),
    _Slip(
        "scalar_function",
        _NOT_ONE_NUMBER,
        N_("a function for single numbers was given a whole array."),
        N_("The math module takes one number at a time. NumPy's functions take arrays."),
    ),
    _Slip(
        "octave_axis",
        "AxisError: axis 2 is out of bounds for array of dimension 2",
        N_("it asks for axis 2 of a matrix."),
        N_("Octave counts dimensions from 1. NumPy counts from 0."),
        source=r".*[(,=] *2 *[,)]",  # An axis that is computed has other causes.
    ),
    _Slip("caret_power", r"TypeError: .*(bitwise_xor|operand type\(s\) for \^)", CARET.cause, CARET.advice),
    _Slip(
        "arrays_sorted",
        _AMBIGUOUS,
        N_("it sorts by whole arrays, where each item needs one number."),
        N_("Print one of the things that are compared."),
        call=r"sorted|\.sort",
    ),
    _Slip(
        "array_as_condition",
        _AMBIGUOUS,
        N_("a whole array is used as a condition."),
        N_("if, and, or and not need one value. np.where chooses entry by entry."),
        in_calls=False,
    ),
    _Slip(
        "array_as_position",
        _NOT_ONE_INDEX,
        N_("a list is indexed with an array, where it needs one position."),
        N_("Only an array takes an array of positions. Check the shape of the index, too."),
        call="",
        operand="list",
    ),
    _Slip(
        "array_as_count",
        _NOT_ONE_INDEX,
        N_("an array is given where one whole number is needed."),
        N_("A count, a size or an axis is one number, such as an array's length."),
    ),
    _Slip(
        "list_indexed_by_word",
        "TypeError: list indices must be integers or slices, not (numpy.)?str",
        N_("a list is indexed with a word, as if it were a dict."),
        N_("A list takes positions. It has a method that finds an item's position."),
    ),
    _Slip(
        "tuple_indexed_by_word",
        "TypeError: tuple indices must be integers or slices, not (numpy.)?str",
        N_("a tuple is indexed with a name, as if it were a dict."),
        N_("A tuple's members have positions, and no names."),
    ),
    _Slip(
        "list_as_array",
        r"TypeError: (list indices must be .* not (tuple|list)|bad operand .*'list'|can't multiply sequence"
        r"|unsupported operand .*'list'|can only concatenate list)"
        r"|AttributeError: 'list' object .* '(T|shape|size|reshape|sum|mean|arg\w+|dot|astype)'",
        N_("a Python list is used as if it were a NumPy array."),
        N_("A list has no shape, no second axis and no arithmetic. Make an array of it first."),
    ),
    _Slip(
        "tuple_as_array",
        "TypeError: (unsupported operand .*'tuple'|bad operand .*'tuple'|can only concatenate tuple)",
        N_("it does arithmetic on a tuple, such as a pair of arrays or a whole shape."),
        N_("Each member of a tuple must be taken by itself."),
    ),
    _Slip(
        "list_not_grown",
        "IndexError: list assignment index",
        N_("it assigns to a position that the list does not have yet."),
        N_("An Octave array grows by itself. A Python list grows only by append."),
    ),
    _Slip(
        "index_not_integer",
        "IndexError: (only integers, slices|arrays used as indices)|TypeError: list ind.* not .*float",
        N_("an index is a word or a float."),
        N_("An index is a whole number of an integer type, such as a word's position."),
    ),
    _Slip(
        "count_not_integer",
        "TypeError: ('(float|numpy.float64)' object cannot be interpreted|slice indices must be)",
        N_("a count or a position is not a whole number."),
        N_("/ always gives a float, and // an integer."),
    ),
    _Slip(
        "shape_as_count",
        "TypeError: 'tuple' object cannot be interpreted as an integer",
        N_("a tuple, such as a whole shape, is given where one number is needed."),
        N_("A shape has one number for each axis."),
    ),
    _Slip(
        "number_as_sequence",
        r"TypeError: (cannot unpack non-iterable (numpy.)?(int|float)|object of type '(numpy.)?(int|float)"
        r"|'(numpy.)?(int|float)\d*' object is not (iterable|subscriptable))",
        N_("a single number is used as if it had several items."),
        N_("A loop over a count needs range. An array's size is one number, and its shape a tuple."),
    ),
    _Slip(
        "in_place_too_small",
        "ValueError: non-broadcastable output operand",
        N_("an operation in place tries to make its array grow."),
        N_("+= keeps the shape of what is on its left. Check that shape, or make a new array."),
    ),
    _Slip(
        "rows_do_not_fit",
        "ValueError: array is not broadcastable to correct shape",
        N_("np.add.at is given values of another shape than the rows that they are added to."),
        N_("It needs one row for each id. Check the buffer's width, and the block's bounds and orientation."),
    ),
    _Slip(
        "missing_key",
        "KeyError",
        N_("it asks a dict for a key that it does not have."),
        N_("Print the dict's keys."),
    ),
    _Slip(
        "array_called",
        "TypeError: '(numpy.ndarray|list|dict)' object is not callable",
        N_("an array, list or dict is followed by round brackets."),
        N_("Index with [ ], and write a product with *."),
    ),
    _Slip(
        "value_called",
        r"TypeError: '[\w.]+' object is not callable",
        N_("a number, shape or other value is followed by round brackets, as if it were a function."),
        N_(
            "shape and size take no round brackets, "
            "and a product needs *.\nA variable can also hide a function."
        ),
    ),
    _Slip(
        "integer_buffer",
        r"\w*(UFuncTypeError|CastingError): Cannot cast .*float.* to dtype\('u?int",
        N_("fractions are written into an array of integers."),
        N_("An array made like the word ids inherits their integer dtype."),
    ),
    _Slip(
        "array_as_list",
        "AttributeError: 'numpy.ndarray' object has no attribute '(index|append|remove|pop|extend|reverse)'",
        N_("a NumPy array is used as if it were a Python list."),
        N_("An array has no index, append or remove method."),
    ),
    _Slip(
        "dict_as_object",
        "AttributeError: 'dict' object has no attribute",
        N_("a dict is asked for an attribute, with a dot."),
        N_("A dict's entries are read with [ ] and a key in quotes."),
    ),
    _Slip(
        "no_such_function",
        "AttributeError: (module|`np)",
        N_("it uses a function that the library does not have."),
        N_("Check the spelling. NumPy's names differ from Octave's and PyTorch's."),
    ),
    _Slip(
        "no_such_method",
        "AttributeError: '(numpy.ndarray|list)' object has no attribute",
        N_("it uses a method or attribute that a NumPy array or a list does not have."),
        N_("Check the spelling. Other libraries, and other Python types, have other methods."),
    ),
    _Slip(
        "iterator_as_list",
        "TypeError: ('|object of type ')(zip|map|filter|generator|enumerate|reversed|dict_[a-z]+)'",
        N_("an iterator, such as zip gives, is used as if it were a list."),
        N_("Make a list of it first."),
    ),
    _Slip(
        "tuple_changed",
        "TypeError: 'tuple' object does not support item|AttributeError: 'tuple' .* '(app|sort)",
        N_("it tries to change a tuple."),
        N_("A tuple cannot change. A list can."),
    ),
    _Slip(
        "own_assert",
        "AssertionError",
        N_("one of its own assert statements fails."),
        N_("It is called with valid input of many sizes."),
    ),
    # The rest are symptoms, which only say where to look.
    _Slip(None, ".*matmul: .* enough dimensions", N_("one side of a matrix product is not an array.")),
    _Slip(
        None,
        ".*(mismatch in its core dimension|not aligned)",
        N_("the inner sizes of a matrix product do not agree."),
    ),
    _Slip(None, ".*broadcast", N_("two arrays that must fit entry by entry have different shapes.")),
    _Slip(None, ".*element with a sequence", N_("an array is stored where there is room for one number.")),
    _Slip(None, ".*cannot reshape", N_("a reshape asks for another number of entries than the array has.")),
    _Slip(None, "AxisError|.*too many indices", N_("it asks for an axis that the array does not have.")),
    _Slip(None, "IndexError: .*out of (bounds|range)", N_("an index runs past the end.")),
    _Slip(
        None,
        ".*values to unpack",
        N_("the number of names left of = or after `for` is not the number of values."),
    ),
)
ERROR_IDS = {"wrong_signature", "syntax_error", "undefined_name", *(slip.id for slip in _SLIPS if slip.id)}
# What these describe may come from a mistake some steps earlier.
_VAGUE = {"in_place_too_small", "rows_do_not_fit", "index_not_integer", "number_as_sequence", "missing_key"}
_VAGUE |= {f"array_as_{what}" for what in ("number", "count", "position", "condition")}


def from_error(error: dict[str, Any], exercises: Collection[str]) -> Diagnosis | None:
    """`exercises` are the names of the other ones."""
    if error["type"] in ("SyntaxError", "IndentationError", "TabError"):
        return from_syntax_error(error["text"], error.get("source", ""))
    if (
        error.get("depth") == 0
        and error["type"] == "TypeError"
        and re.search(r"\(\) (takes|missing)", error["text"])
    ):
        cause = _("it does not take the arguments that it is given.")
        return Diagnosis("wrong_signature", cause, _("Keep the def line as it was given."))
    if name := undefined_name(error):
        cause = _("it uses the name `{name}`, which is not defined.", name=name)
        return quoting("undefined_name", cause, _where(name, exercises), name)
    if error.get("call") in exercises and error.get("raised_in") != error.get("function"):
        cause = _("{piece} cannot work with what is passed to it.", piece=error["call"])
        return Diagnosis(None, cause, _(_UNKNOWN_STEP))
    slip = next((slip for slip in _SLIPS if slip.fits(error)), None)
    if slip is None:
        return None
    return Diagnosis(
        slip.id, slip.cause, slip.advice if slip.id else _UNKNOWN_STEP, vague=slip.id in _VAGUE
    ).translated()


def undefined_name(error: dict[str, Any]) -> str:
    found = error["type"] == "NameError" and re.match(r"name '(\w{1,40})' is not defined", error["text"])
    return found[1] if found else ""


def is_library_name(name: str) -> bool:
    """Whether it is a name that NumPy or Octave has, and so is no variable of the notebook's."""
    return name in ("np", "numpy", "math", "scipy", *_OCTAVE) or name in dir(np)


def _where(name: str, exercises: Collection[str]) -> str:
    if name in exercises:
        return _(
            'Run its cell or, if that is in an earlier notebook: {name} = earlier_answers("{name}")',
            name=name,
        )
    if name in _OCTAVE:
        return _("That is Octave's word. Python and NumPy have another way to say it.")
    if name in dir(np):
        return _("Check its spelling. NumPy's functions need np. in front.")
    return _("Check its spelling. If it is no argument, give it a value in the function, or import it.")
