"""How a home's hooks and MCP servers find a running service.

Each service has a file in `services`, and service.json is a copy of the latest one's.
"""

import contextlib
import hmac
import json
import os
import re
import ssl
from collections.abc import Callable, Iterator
from pathlib import Path

from memtether.errors import StorageError
from memtether.home import write_atomically

SERVICE_FILE = "service.json"
SERVICES = "services"
CHALLENGE_HEADER = "X-MemTether-Challenge"
DEVICE_CHALLENGE_HEADER = "X-MemTether-Device-Challenge"  # met with the key that joined devices hold
PROOF_HEADER = "X-MemTether-Proof"


class Service:
    """A running service. `token` is good only for this run, and for all but the owner's operations.

    `url` is for this machine's programs, and `host` is the address that it listens on.
    """

    # Not a dataclass: importing that module would add a tenth to each prompt hook.
    def __init__(self, url: str, token: str, pid: int, certificate: str | None, host: str = "127.0.0.1") -> None:
        self.url, self.token, self.pid, self.certificate, self.host = url, token, pid, certificate, host


def find_services(home: Path) -> list[Service]:
    """Those that have announced themselves, latest first. One may have crashed, and its port be another program's."""
    found = []
    for path in (home / SERVICES).glob("*.json"):
        try:
            found.append((path.stat().st_mtime_ns, Service(**json.loads(path.read_bytes()))))
        except FileNotFoundError:  # it has just stopped
            continue
        except (OSError, ValueError, TypeError) as error:
            raise StorageError(f"Cannot read {path}: {error}. Delete it, and restart the service.") from error
    return [service for _, service in sorted(found, key=lambda each: -each[0])]


def find_service(home: Path) -> Service | None:
    return next(iter(find_services(home)), None)


def proof(token: str, challenge: str) -> str:
    """Shows that a listener knows the token, before anything is sent to it."""
    return hmac.new(token.encode(), challenge.encode(), "sha256").hexdigest()


class Challenge:
    """One handshake. Send `headers` to `path` on the connection that will carry the token, and check the answer."""

    path = "/health"

    def __init__(self, secret: str, header: str = CHALLENGE_HEADER) -> None:
        nonce = os.urandom(16).hex()
        self.headers = {header: nonce}
        self._expected = proof(secret, nonce)

    def is_met_by(self, header: Callable[[str], str | None]) -> bool:
        """`header` looks up a header of the answer."""
        answer = header(PROOF_HEADER) or ""
        return hmac.compare_digest(answer.encode(), self._expected.encode())


def pinned(service: Service) -> ssl.SSLContext:
    """Trust only the service's own certificate. It names the public host, not the loopback address."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if service.certificate:
        context.load_verify_locations(service.certificate)
    return context


@contextlib.contextmanager
def announced(
    home: Path, url: str, token: str, certificate: str | None = None, host: str = "127.0.0.1"
) -> Iterator[None]:
    """Keep a service's owner-only files in place for as long as it listens."""
    service = Service(url, token, os.getpid(), certificate, host)
    path = _file_of(home, service)
    _write(path, service)
    _write(home / SERVICE_FILE, service)
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
        _clear_crashed(home)
        if remaining := find_service(home):
            _write(home / SERVICE_FILE, remaining)
        else:
            (home / SERVICE_FILE).unlink(missing_ok=True)


def _file_of(home: Path, service: Service) -> Path:
    return home / SERVICES / (re.sub(r"\W+", "-", service.url) + ".json")


def _clear_crashed(home: Path) -> None:
    if os.name != "posix":  # on Windows any signal ends the process
        return
    for service in find_services(home):
        try:
            os.kill(service.pid, 0)
        except (ProcessLookupError, PermissionError):
            _file_of(home, service).unlink(missing_ok=True)


def _write(path: Path, service: Service) -> None:
    try:
        path.parent.mkdir(mode=0o700, exist_ok=True)
        path.unlink(missing_ok=True)  # a file left by a crash would pass on its mode
        write_atomically(path, json.dumps(vars(service)).encode())
    except OSError as error:
        raise StorageError(f"Cannot write {path}: {error.strerror}. Mend that and try again.") from error
