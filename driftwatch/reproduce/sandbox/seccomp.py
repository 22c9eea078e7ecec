"""Builds a seccomp filter that keeps a program to one process, or a shell to its own namespaces.

A limit on processes does not apply to root, and each further process would have its own limit on memory.
"""

import errno
import platform
import struct
from typing import NamedTuple


class _Syscalls(NamedTuple):
    architecture: int
    clone: int
    forks: tuple[int, ...]
    denied: tuple[int, ...]
    """unshare, ptrace, process_vm_readv, shmget, msgget, and the three key calls."""


_MACHINES = {
    "x86_64": _Syscalls(0xC000003E, 56, (57, 58), (272, 101, 310, 29, 68, 248, 249, 250)),
    "aarch64": _Syscalls(0xC00000B7, 220, (), (97, 117, 270, 194, 186, 217, 218, 219)),
}
_IO_URING_SETUP, _CLONE3, _X32_CALLS, _CLONE_THREAD = 425, 435, 0x40000000, 0x10000
_CLONE_NEWUSER = 0x10000000
_LOAD, _IF_EQUAL, _IF_AT_LEAST, _IF_BITS, _RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
_NUMBER, _ARCHITECTURE, _FIRST_ARGUMENT = 0, 4, 16
_ALLOW, _ERRNO = 0x7FFF0000, 0x00050000


def call_filter(*, forks: bool) -> bytes | None:
    """Return the filter as classic BPF, for bubblewrap. None on a processor whose call numbers are not listed here."""
    if (calls := _MACHINES.get(platform.machine())) is None:
        return None
    deny, allow = (_RETURN, 0, 0, _ERRNO | errno.EPERM), (_RETURN, 0, 0, _ALLOW)
    # Each test holds how many instructions to skip when it is true, and when it is false.
    program = [(_LOAD, 0, 0, _ARCHITECTURE), (_IF_EQUAL, 1, 0, calls.architecture), deny]
    program += [(_LOAD, 0, 0, _NUMBER), (_IF_AT_LEAST, 0, 1, _X32_CALLS), deny]
    for number in (*(() if forks else calls.forks), *calls.denied, _IO_URING_SETUP):
        program += [(_IF_EQUAL, 0, 1, number), deny]
    # A filter cannot read the flags of clone3. Told that it does not exist, the C library falls back to clone.
    program += [(_IF_EQUAL, 0, 1, _CLONE3), (_RETURN, 0, 0, _ERRNO | errno.ENOSYS)]
    program += [(_IF_EQUAL, 1, 0, calls.clone), allow]
    flags = (_IF_BITS, 0, 1, _CLONE_NEWUSER) if forks else (_IF_BITS, 1, 0, _CLONE_THREAD)
    program += [(_LOAD, 0, 0, _FIRST_ARGUMENT), flags, deny, allow]
    return b"".join(struct.pack("=HBBI", *instruction) for instruction in program)
