"""A script that confines itself on Linux, and then becomes the command that follows its settings."""

import ctypes
import json
import os
import struct
import sys
from collections.abc import Iterator
from pathlib import Path

import seccomp  # It is beside this script.

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_EXECUTE, _WRITE_FILE, _READ_FILE, _LIST = 1, 2, 4, 8
_RIGHTS_BY_VERSION = {1: 13, 2: 14, 3: 15, 4: 15}  # How many Landlock knows. Later versions know 16.
_SIGNALS_FROM_VERSION, _SIGNAL_SCOPE = 6, 2
_libc = ctypes.CDLL(None, use_errno=True)


def main() -> None:
    settings, command = json.loads(sys.argv[1]), sys.argv[2:]
    scratch = Path(settings["scratch"])
    if user := int(settings["user"] or 0):
        for path in (scratch, *scratch.rglob("*")):
            os.chown(path, user, user, follow_symlinks=False)
    if "view" in settings:
        view = {Path(path): seen for path, seen in settings["view"].items()}
        rights = {
            path: _EXECUTE | _READ_FILE | _LIST for top in view if view[top] for path in _whole(top, view)
        }
        # Python must list these to import from them. Each fork has a new folder in /proc, so all are named.
        rights = dict.fromkeys(map(Path, settings["listed"]), _LIST) | rights
        rights |= dict.fromkeys(map(Path, ("/proc", "/dev/urandom", "/dev/zero")), _READ_FILE)
        version = _landlock(rights | {Path(os.devnull): _READ_FILE | _WRITE_FILE, scratch: ~0})
        if not seccomp.close_gaps(signals=version < _SIGNALS_FROM_VERSION):
            sys.exit("seccomp cannot be used on this system")
    if user:
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
    # Root gives up its powers, and cannot get them back.
    seccomp.no_new_privileges()
    _checked(_libc.capset(struct.pack("Ii", 0x20080522, 0), bytes(24)))
    os.execv(command[0], command)


def _whole(path: Path, view: dict[Path, bool]) -> Iterator[Path]:
    """Landlock can only allow. So a folder with something hidden in it is allowed entry by entry."""
    if not any(f"{each}/".startswith(f"{path}/") for each, seen in view.items() if not seen):
        yield path
    elif view.get(path, True):
        for child in path.iterdir():
            if not child.is_symlink():  # What it leads to has a rule of its own, if it may be read.
                yield from _whole(child, view)


def _landlock(rights: dict[Path, int]) -> int:
    """Allow only these rights from now on. Returns Landlock's version."""
    version = _call(_CREATE_RULESET, None, 0, 1)
    if version < 1:
        sys.exit("this kernel does not offer it")
    known = (1 << _RIGHTS_BY_VERSION.get(version, 16)) - 1
    handled = struct.pack("QQQ", known, 0, _SIGNAL_SCOPE if version >= _SIGNALS_FROM_VERSION else 0)
    ruleset = _checked(_call(_CREATE_RULESET, handled, len(handled), 0))
    for path, allowed in rights.items():
        place = os.open(path, os.O_PATH)
        allowed &= known if path.is_dir() else ~_LIST
        _checked(_call(_ADD_RULE, ruleset, 1, struct.pack("=Qi", allowed, place), 0))
        os.close(place)
    seccomp.no_new_privileges()
    _checked(_call(_RESTRICT_SELF, ruleset, 0))
    return version


def _call(*words: int | bytes | None) -> int:
    return int(_libc.syscall(*(ctypes.c_long(word) if isinstance(word, int) else word for word in words)))


def _checked(result: int) -> int:
    if result < 0:
        sys.exit(os.strerror(ctypes.get_errno()))
    return result


if __name__ == "__main__":
    main()
