"""Which account on this machine is at the other end of a loopback connection."""

import contextlib
import ipaddress
import os
import struct
from pathlib import Path
from typing import Any

import psutil

Address = tuple[str, int]

_KERNEL_TABLES = (Path("/proc/net/tcp"), Path("/proc/net/tcp6"))
_ESTABLISHED = "01"


def is_own(client: Address, server: Address) -> bool:
    """Whether the account that runs this process also opened that connection."""
    # Linux hides the sockets of some of one's own processes, such as an SSH tunnel's, but lists each one's owner.
    return _in_kernel_table(client, server) if psutil.LINUX else held_by_own_process(client, server)


def held_by_own_process(client: Address, server: Address) -> bool:
    return bool(_sockets_of_holder(client, server))


def is_relayed(client: Address, server: Address) -> bool:
    """Whether the program at the other end takes connections from other machines, as a proxy does and no browser."""
    listening = (each.laddr[0] for each in _sockets_of_holder(client, server) if each.status == psutil.CONN_LISTEN)
    return any(not ipaddress.ip_address(host).is_loopback for host in listening)


def _sockets_of_holder(client: Address, server: Address) -> list[Any]:
    """Every socket of the process that opened a connection, if it is this account's."""
    account = psutil.Process().username()
    for process in psutil.process_iter(["username"]):
        if process.info["username"] != account:
            continue
        with contextlib.suppress(psutil.NoSuchProcess, psutil.AccessDenied):  # it has ended, or will not say
            sockets = process.net_connections("tcp")
            if any((each.laddr, each.raddr) == (client, server) for each in sockets):
                return list(sockets)
    return []


def _in_kernel_table(client: Address, server: Address) -> bool:
    for table in filter(Path.exists, _KERNEL_TABLES):
        for line in table.read_text().splitlines()[1:]:
            _, local, remote, state, _, _, _, user, *_ = line.split()
            if state == _ESTABLISHED and (_address(local), _address(remote)) == (client, server):
                return int(user) == os.geteuid()
    return False


def _address(entry: str) -> Address:
    """The kernel prints an address as 32-bit words in the machine's byte order."""
    words, port = entry.split(":")
    packed = b"".join(struct.pack("=I", word) for (word,) in struct.iter_unpack(">I", bytes.fromhex(words)))
    host = ipaddress.ip_address(packed)
    return str(getattr(host, "ipv4_mapped", None) or host), int(port, 16)
