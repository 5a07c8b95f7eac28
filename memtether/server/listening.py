"""Running the service: its socket, TLS, and a clean end."""

import errno
import gc
import ipaddress
import logging
import os
import signal
import socket
import ssl
import sys
from pathlib import Path

import uvicorn

from memtether.errors import ConfigError, Unavailable
from memtether.home.discovery import announced
from memtether.hub import Hub
from memtether.server.app import create_app
from memtether.server.logs import start_logging

log = logging.getLogger(__name__)

_LAST_REQUESTS_SECONDS = 5


def run_service(hub: Hub, host: str | None = None, port: int | None = None, upstream: str | None = None) -> None:
    """Serve until interrupted. Host and port default to those in config.yaml."""
    http = hub.settings.http
    host, port = host or http.host, http.port if port is None else port
    certificate, key = _tls_files(hub)
    # uvicorn raises the signal again once it has stopped, which by default would end the process before any cleanup.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with _listen(host, port) as listener:
        start_logging(hub.home, http.access_token)
        app = create_app(hub, upstream=upstream, host=host)
        hub.warm_up()
        hub.start_worker()
        gc.freeze()  # what start-up created stays, so later collections need not walk it
        gc.enable()
        address, port = listener.getsockname()[:2]
        if warning := exposure_warning(address, tls=certificate is not None):
            log.warning("%s", warning)
        url = local_url(address, port, tls=certificate is not None)
        config = uvicorn.Config(
            app,
            log_config=None,
            access_log=False,  # a proxy client's token may be in its URL
            proxy_headers=False,
            server_header=False,
            ws="none",
            ssl_certfile=certificate,
            ssl_keyfile=key,
            timeout_graceful_shutdown=_LAST_REQUESTS_SECONDS,
        )
        with announced(hub.home, url, app.state.local_token, certificate):
            log.info("service.ready url=%s docs=%s/docs config=%s", url, url, hub.settings.version)
            uvicorn.Server(config).run([listener])


def local_url(address: str, port: int, *, tls: bool) -> str:
    """Where this machine's own programs reach a service that is bound to an address."""
    address = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
    return f"{'https' if tls else 'http'}://{f'[{address}]' if ':' in address else address}:{port}"


def exposure_warning(address: str, *, tls: bool) -> str | None:
    if tls or ipaddress.ip_address(address).is_loopback:
        return None
    return (
        f"Listening on {address} without TLS: tokens and memories cross the network unencrypted. "
        "Set http.tls_certificate and http.tls_key in config.yaml."
    )


def _listen(host: str, port: int) -> socket.socket:
    """Take the port before the model loads, so that a clash shows at once and early clients wait their turn."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Unavailable(
                f"Port {port} is in use. `memtether doctor` says whether MemTether is already running; "
                "if it is not, choose another port with --port or http.port in config.yaml."
            ) from None
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise Unavailable(f"Cannot listen on {host}, port {port}: {cause}. Check --host and --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small response waits 40 ms for an ACK
    return listener


def _tls_files(hub: Hub) -> tuple[str | None, str | None]:
    """The certificate and its key, checked. A relative path is inside the home."""
    http = hub.settings.http
    certificate, key = (
        name and str(hub.home / Path(name).expanduser()) for name in (http.tls_certificate, http.tls_key)
    )
    if certificate or key:
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate or "", key or None, password="")
        except OSError as error:
            raise ConfigError(
                f"Cannot use http.tls_certificate ({certificate}) with http.tls_key ({key}): {error.strerror}. "
                "Name a PEM certificate and its unencrypted key."
            ) from None
    return certificate or None, key or None
