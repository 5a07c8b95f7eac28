"""One request to the home's service, with the standard library alone: httpx takes longer to import than a hook may."""

import http.client
import json
from contextlib import closing
from pathlib import Path

from memtether.errors import Unavailable
from memtether.home.discovery import Challenge, Service, find_services, pinned

TYPE_CHECKING = False  # `typing` is slow to import
if TYPE_CHECKING:
    from typing import Any

PATIENCE_SECONDS = 4  # leaves a hook time to queue its message directly


def ask_service(home: Path, path: str, body: object = None) -> "dict[str, Any] | None":
    """GET a path, or POST a body to it. None if the service is not running, even if another program has its port."""
    answers = (_ask(service, path, body) for service in find_services(home))
    return next((answer for answer in answers if answer is not None), None)


def _ask(service: Service, path: str, body: object) -> "dict[str, Any] | None":
    try:
        with closing(_connection(service)) as connection:
            if not _proves_itself(connection, service):
                return None
            headers = {"Authorization": f"Bearer {service.token}", "Content-Type": "application/json"}
            connection.request("POST" if body else "GET", path, json.dumps(body).encode() if body else None, headers)
            response = connection.getresponse()
            answer = response.read()
    except ConnectionRefusedError:
        return None
    except (OSError, http.client.HTTPException) as error:
        cause = f"does not answer ({error})"
    else:
        if response.status == 200:
            return dict(json.loads(answer))
        cause = f"answered {response.status} {response.reason}"
    raise Unavailable(f"The service at {service.url} {cause}. See logs/service.log in the home, and restart it.")


def _connection(service: Service) -> http.client.HTTPConnection:
    scheme, _, address = service.url.partition("://")
    if scheme == "http":
        return http.client.HTTPConnection(address, timeout=PATIENCE_SECONDS)
    return http.client.HTTPSConnection(address, timeout=PATIENCE_SECONDS, context=pinned(service))


def _proves_itself(connection: http.client.HTTPConnection, service: Service) -> bool:
    challenge = Challenge(service.token)
    connection.request("GET", challenge.path, headers=challenge.headers)
    response = connection.getresponse()
    response.read()
    return challenge.is_met_by(response.getheader)
