"""Filters on Linux's system calls. It imports nothing of the kit, so that a worker can carry a copy."""

import ctypes
import errno
import os
import struct
import sys
from typing import NamedTuple

_MACHINES = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}  # The column below; the kernel's code.
# fmt: off
_CALLS = {
    "clone": (56, 220), "fork": (57, None), "vfork": (58, None), "setsid": (112, 157), "setpgid": (109, 154),
    "socket": (41, 198), "socketpair": (53, 199), "shmat": (30, 196), "keyctl": (250, 219),
    "open": (2, None), "openat": (257, 56), "truncate": (76, 45),
    "chmod": (90, None), "fchmod": (91, 52), "fchmodat": (268, 53),
    "chown": (92, None), "fchown": (93, 55), "lchown": (94, None), "fchownat": (260, 54),
    "utime": (132, None), "utimes": (235, None), "futimesat": (261, None), "utimensat": (280, 88),
    "setxattr": (188, 5), "lsetxattr": (189, 6), "fsetxattr": (190, 7),
    "removexattr": (197, 14), "lremovexattr": (198, 15), "fremovexattr": (199, 16),
    "kill": (62, 129), "tkill": (200, 130), "tgkill": (234, 131), "rt_sigqueueinfo": (129, 138),
    "rt_tgsigqueueinfo": (297, 240), "fcntl": (72, 25), "ioctl": (16, 29), "prlimit64": (302, 261),
}
# fmt: on
_FIRST_NEW_CALL = 424  # Those from Linux 5.1 on, io_uring and clone3 among them. Libraries do without.
_ALLOW, _ERROR = 0x7FFF0000, 0x50000
_REFUSE, _IGNORE = _ERROR | errno.EPERM, _ERROR | 0


class _Rule(NamedTuple):
    """It fits these calls if `argument & mask == value`. The first rule that fits counts."""

    calls: str
    result: int = _REFUSE
    argument: int = 0
    mask: int = 0
    value: int = 0


def forbid_forks() -> bool:
    """Allow threads, but no new process, nor leaving the group that the grader kills. False if it cannot."""
    thread = 0x10000
    return _install([_Rule("clone", _ALLOW, 0, thread, thread), _Rule("clone fork vfork setsid setpgid")])


def close_gaps(*, signals: bool) -> bool:
    """Refuse what Landlock leaves open. `signals` is for versions that cannot keep those inside."""
    every_bit, stream, emptying = 0xFFFFFFFF, 1, os.O_TRUNC | os.O_WRONLY | os.O_RDWR
    rules = [
        _Rule("socketpair", _ALLOW, 1, 0xF, stream),  # asyncio needs one, and it can reach nothing else.
        _Rule("prlimit64", _ALLOW, 0, every_bit, 0),  # The process's own limits.
        _Rule("open", _REFUSE, 1, emptying, os.O_TRUNC),
        _Rule("openat", _REFUSE, 2, emptying, os.O_TRUNC),
        _Rule("utimensat", _REFUSE, 2, every_bit, 0),  # Path.touch() makes the file only if this fails.
        # A filter cannot see paths. These do nothing and report no error, so that copying a file works.
        _Rule("chmod fchmod fchmodat utimensat", _IGNORE),
        _Rule("socket socketpair prlimit64 shmat keyctl truncate chown fchown lchown fchownat"),
        _Rule("utime utimes futimesat setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr"),
    ]
    if signals:
        rules.append(_Rule("kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"))
        # These name a process that a file is to signal: F_SETOWN, F_SETOWN_EX, FIOSETOWN and SIOCSPGRP.
        rules += [_Rule("fcntl ioctl", _REFUSE, 1, every_bit, code) for code in (8, 15, 0x8901, 0x8902)]
    return _install(rules)


def no_new_privileges() -> None:
    ctypes.CDLL(None).prctl(38, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def _install(rules: list[_Rule]) -> bool:
    if sys.platform != "linux" or sys.maxsize < 2**32 or os.uname().machine not in _MACHINES:
        return False
    column, machine = _MACHINES[os.uname().machine]
    # A step is (operation, steps to skip if true, steps to skip if false, operand).
    load, keep_bits, if_equal, if_at_least, answer = 0x20, 0x54, 0x15, 0x35, 0x06
    load_call, unknown = (load, 0, 0, 0), (answer, 0, 0, _ERROR | errno.ENOSYS)
    steps = [(load, 0, 0, 4), (if_equal, 1, 0, machine), unknown]
    steps += [load_call, (if_at_least, 0, 1, _FIRST_NEW_CALL), unknown]
    for rule in rules:
        for number in filter(None, (_CALLS[call][column] for call in rule.calls.split())):
            steps += [load_call, (if_equal, 0, 4, number), (load, 0, 0, 16 + 8 * rule.argument)]
            steps += [(keep_bits, 0, 0, rule.mask), (if_equal, 0, 1, rule.value), (answer, 0, 0, rule.result)]
    steps.append((answer, 0, 0, _ALLOW))
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
    program = struct.pack("HP", len(steps), ctypes.addressof(code))
    no_new_privileges()
    set_seccomp, by_filter = 22, ctypes.c_ulong(2)
    return bool(ctypes.CDLL(None).prctl(set_seccomp, by_filter, program) == 0)
