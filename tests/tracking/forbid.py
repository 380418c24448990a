#!/usr/bin/env python3
"""Runs a command under a seccomp filter that refuses userfaultfd, as a container's may."""

import ctypes
import errno
import os
import struct
import sys

LOAD_NUMBER, JUMP_IF_EQUAL, RETURN = 0x20, 0x15, 0x06
USERFAULTFD = 323
REFUSE, ALLOW = 0x50000 | errno.EPERM, 0x7FFF0000
SET_SECCOMP, SET_NO_NEW_PRIVILEGES, FILTER = 22, 38, 2

steps = [(LOAD_NUMBER, 0, 0, 0), (JUMP_IF_EQUAL, 0, 1, USERFAULTFD), (RETURN, 0, 0, REFUSE), (RETURN, 0, 0, ALLOW)]
code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *step) for step in steps))
libc = ctypes.CDLL(None)
zero = ctypes.c_ulong(0)
if (libc.prctl(SET_NO_NEW_PRIVILEGES, ctypes.c_ulong(1), zero, zero, zero)
        or libc.prctl(SET_SECCOMP, ctypes.c_ulong(FILTER), struct.pack("HP", len(steps), ctypes.addressof(code)))):
    sys.exit("the filter cannot be installed")
os.execv(sys.argv[1], sys.argv[1:])
