"""A joined device's connection to its service, with the standard library alone, as a hook must be quick."""

import http.client
import json
import ssl
import threading

from memtether import errors
from memtether.home.discovery import DEVICE_CHALLENGE_HEADER, Challenge
from memtether.home.joined import JoinedService

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from typing import Any

GREETING_SECONDS, ANSWER_SECONDS = 10, 120  # where no prompt is waiting


class Silence(errors.Unavailable):
    """The service neither answered nor refused in time."""


class DeviceLink:
    """Nothing is sent on it until the listener has shown that it is the service."""

    def __init__(self, service: JoinedService, answer_seconds: float = ANSWER_SECONDS) -> None:
        self._service = service
        scheme, _, address = service.url.partition("://")
        self._is_plain = scheme == "http"
        if self._is_plain:
            self._connection = http.client.HTTPConnection(address, timeout=answer_seconds)
        else:
            self._connection = http.client.HTTPSConnection(address, timeout=answer_seconds, context=service.trust())

    def open(self, seconds: float = GREETING_SECONDS) -> None:
        """In a thread, since no timeout bounds the look-up of a name."""
        outcomes: list[Exception | None] = []

        def greet() -> None:
            try:
                self._connection.connect()
                if self._is_plain and not self.meets_challenge():
                    raise errors.Unavailable(f"Another program listens at {self._service.url}, so nothing was sent.")
                outcomes.append(None)
            except (OSError, errors.Unavailable) as error:
                outcomes.append(error)

        thread = threading.Thread(target=greet, daemon=True)
        thread.start()
        thread.join(seconds)
        if failure := outcomes[0] if outcomes else TimeoutError(f"no answer in {seconds} s"):
            raise failure if isinstance(failure, errors.Unavailable) else self._explained(failure)

    def close(self) -> None:
        if self._connection.sock:  # closing the connection itself would wait for a greeting that is stuck
            self._connection.sock.close()

    def meets_challenge(self) -> bool:
        challenge = Challenge(self._service.key, DEVICE_CHALLENGE_HEADER)
        return challenge.is_met_by(self._exchange("GET", challenge.path, None, challenge.headers)[0].getheader)

    def post(self, path: str, body: object, token: str | None = None) -> "Any":
        """The service's answer, or the error that it raised, as the same class."""
        headers = {"Authorization": f"Bearer {token or self._service.token}", "Content-Type": "application/json"}
        response, content = self._exchange("POST", path, json.dumps(body).encode(), headers)
        try:
            answer = json.loads(content)
            if response.status == 200:
                return answer
            kind, message = vars(errors)[answer["error"]["type"]], answer["error"]["message"]
        except (ValueError, LookupError, TypeError):
            kind, message = (
                errors.Unavailable,
                f"{self._service.url} answered {response.status}, not as MemTether does.",
            )
        raise refused(self._service) if kind is errors.Unauthorized and not token else kind(message)

    def _exchange(
        self, method: str, path: str, body: bytes | None, headers: dict[str, str]
    ) -> tuple[http.client.HTTPResponse, bytes]:
        try:
            self._connection.request(method, path, body, headers)
            response = self._connection.getresponse()
            return response, response.read()
        except (OSError, http.client.HTTPException) as error:
            raise self._explained(error) from error

    def _explained(self, error: Exception) -> errors.Unavailable:
        url = self._service.url
        if isinstance(error, ssl.SSLCertVerificationError):
            return errors.Unavailable(
                f"{url} shows a certificate that this device does not trust ({error.verify_message}), so nothing was "
                "sent. If the service has a new one, join again with a new invitation."
            )
        kind = Silence if isinstance(error, TimeoutError) else errors.Unavailable
        return kind(
            f"Cannot reach the service at {url} ({error}). Check that it is running. "
            "If it has moved, run `memtether join NEW_URL`."
        )


def refused(service: JoinedService) -> errors.Unauthorized:
    return errors.Unauthorized(
        f"This device has been removed from {service.url}. Join again with a new invitation, or run `memtether leave`."
    )
