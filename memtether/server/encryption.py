"""HTTPS and plain HTTP on one port. Plain HTTP is for loopback alone."""

import asyncio
import ipaddress
import logging
import socket
import ssl

import anyio
import uvicorn
from starlette.types import ASGIApp, Receive, Scope, Send

from memtether.errors import Forbidden
from memtether.home.addresses import is_loopback
from memtether.home.certificate import CERTIFICATE_FILE
from memtether.server.failures import error_response

log = logging.getLogger(__name__)

_TLS_HANDSHAKE = b"\x16"  # the first byte of a ClientHello's record, which opens no HTTP request
_FIRST_BYTE_SECONDS = 60
_ACCEPT_AGAIN_SECONDS = 1


class TwoSchemeServer(uvicorn.Server):
    """Takes each connection itself, and hands it to uvicorn once its first byte shows whether it is TLS."""

    def __init__(self, config: uvicorn.Config, listener: socket.socket, tls: ssl.SSLContext) -> None:
        super().__init__(config)
        self._listener, self._tls = listener, tls
        self._opening: set[asyncio.Task[None]] = set()

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup([])
        self._listener.listen(self.config.backlog)
        self._listener.setblocking(False)
        self._opening.add(asyncio.create_task(self._accept()))

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        for task in self._opening:
            task.cancel()
        await asyncio.gather(*self._opening, return_exceptions=True)
        await super().shutdown([self._listener])

    async def _accept(self) -> None:
        while True:
            try:
                connection, _ = await asyncio.get_running_loop().sock_accept(self._listener)
            except ConnectionError:  # it hung up while it waited
                continue
            except OSError as error:
                log.error("Cannot take a connection: %s", error)
                await asyncio.sleep(_ACCEPT_AGAIN_SECONDS)
                continue
            task = asyncio.create_task(self._open(connection))
            self._opening.add(task)
            task.add_done_callback(self._opening.discard)

    async def _open(self, connection: socket.socket) -> None:
        try:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small response waits for an ACK
            async with asyncio.timeout(_FIRST_BYTE_SECONDS):
                await anyio.wait_readable(connection)
            tls = self._tls if connection.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE else None
            await asyncio.get_running_loop().connect_accepted_socket(self._new_protocol, connection, ssl=tls)
        except OSError as error:  # it stayed silent, hung up, or does not trust the certificate
            log.debug("connection.dropped cause=%r", error)
            connection.close()

    def _new_protocol(self) -> asyncio.Protocol:
        arguments = {"config": self.config, "server_state": self.server_state, "app_state": self.lifespan.state}
        return self.config.http_protocol_class(**arguments)


class EncryptionCheck:
    """Refuses plain HTTP from another machine, before a token or a body is read."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and scope["scheme"] == "http" and _is_from_the_network(scope):
            remedy = f"Use https:// on the same port, and trust {CERTIFICATE_FILE} from the service's home."
            app = error_response(Forbidden(f"Plain HTTP is for loopback alone. {remedy}"))
        await app(scope, receive, send)


def _is_from_the_network(scope: Scope) -> bool:
    host, _ = scope.get("client") or ("", 0)
    try:
        ipaddress.ip_address(host)
    except ValueError:  # a caller inside this process, such as Starlette's TestClient
        return False
    return not is_loopback(host)
