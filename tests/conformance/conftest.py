import fcntl
import socket
import struct
from pathlib import Path

import pytest

from tests.conformance.clients import CLIENTS

_SET_FLAGS, _UP = 0x8914, 0x1


@pytest.fixture(scope="session", autouse=True)
def loopback_only():
    if Path("/proc/net/route").read_text().splitlines()[1:]:
        pytest.exit("These tests must have no network. Run `make conformance`.")
    with socket.socket() as handle:
        fcntl.ioctl(handle, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))


@pytest.fixture(params=CLIENTS)
def client(request):
    return CLIENTS[request.param]
