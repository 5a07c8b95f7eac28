"""Addresses: a service's as people write it, and this machine's own."""

import ipaddress
import re
import socket
from urllib.parse import urlsplit

from memtether.errors import InvalidInput

EVERY_ADDRESS = ("0.0.0.0", "::")

_HOST = re.compile(r"(?:[\w-]{1,63}(?:\.[\w-]{1,63})*\.?|\[[0-9a-fA-F:.]+\])(?::\d+)?", re.ASCII)
_VIRTUAL = ("docker", "br-", "veth", "virbr", "vmnet", "vbox", "bridge", "podman", "cni", "lxc", "lxd")


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.lower() == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


def url_of(scheme: str, host: str, port: int) -> str:
    return f"{scheme}://{f'[{host}]' if ':' in host else host}:{port}"


def service_url(written: str) -> str:
    """A service's URL as someone typed it, checked. With no scheme it is HTTPS."""
    written = written.strip().rstrip("/")
    try:
        parts = urlsplit(written if "://" in written else f"https://{written}")
        is_sound = parts.scheme in ("http", "https") and parts.port != 0 and _HOST.fullmatch(parts.netloc)
    except ValueError:
        is_sound = False
    if not is_sound or parts.path or parts.query or parts.fragment:
        raise InvalidInput("That is not a service's URL. Write one such as https://192.168.1.20:8900, with no path.")
    if parts.scheme == "http" and not is_loopback(parts.hostname or ""):
        raise InvalidInput(
            f"Plain HTTP is for loopback alone. Use https://{parts.netloc}, which the service also answers."
        )
    return f"{parts.scheme}://{parts.netloc.lower()}"


def network_addresses(*, ipv6: bool = False) -> list[str]:
    """The addresses of the interfaces that are up. Those of containers and virtual machines come last."""
    import psutil

    up = {name for name, status in psutil.net_if_stats().items() if status.isup}
    found = [
        (name.lower().startswith(_VIRTUAL), ipaddress.ip_address(each.address))
        for name, addresses in psutil.net_if_addrs().items()
        for each in addresses
        if name in up and each.family == (socket.AF_INET6 if ipv6 else socket.AF_INET)
    ]
    found.sort(key=lambda each: (each[0], not each[1].is_private))
    return [str(address) for _, address in found if not (address.is_loopback or address.is_link_local)]
