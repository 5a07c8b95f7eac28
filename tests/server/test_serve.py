import contextlib
import json
import logging
import os
import socket
import ssl
import subprocess
from datetime import UTC, datetime, timedelta

import httpx
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from memtether import MemoryClient
from memtether.errors import ConfigError, Forbidden
from memtether.server.listening import local_url, run_service
from memtether.server.logs import TokenFreeFormatter
from memtether.server.mcp.forwarding import ToolCall, forward

pytestmark = pytest.mark.skipif(os.name != "posix", reason="stops the service with SIGTERM")


@contextlib.contextmanager
def started(command, home):
    """Yields service.json, with the console's output under `console` once the service has stopped."""
    program, environment = command
    with subprocess.Popen(
        [*program, "serve", "--port", "0"], stderr=subprocess.PIPE, env=environment, text=True
    ) as process:
        try:
            assert any("service.ready" in line for line in process.stderr)
            yield (service := json.loads((home / "service.json").read_bytes()))
        finally:
            process.terminate()
        service["console"] = process.stderr.read()
    assert (process.returncode, service["pid"]) == (0, process.pid)


def test_a_run_from_start_to_stop(command, home, hub):
    token = hub.settings.http.access_token
    with started(command, home) as service, MemoryClient(service["url"], token) as client:
        assert (home / "service.json").stat().st_mode & 0o077 == 0
        assert client.health().model == hub.settings.embedding.model
        client.remember("I like green tea")
        httpx.get(f"{service['url']}/t/{token}/v1/models")
        with MemoryClient(service["url"], service["token"]) as local:
            assert len(local.memories()) == 1
            with pytest.raises(Forbidden):
                local.tokens()
    assert not (home / "service.json").exists()
    for log in (service["console"], (home / "logs/service.log").read_text(encoding="utf-8")):
        assert log.index("memory.created") < log.index("memory.indexed")
        assert "mt_sk_" not in log and "green tea" not in log


def test_a_taken_port_is_named(command):
    program, environment = command
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        result = subprocess.run([*program, "serve", "--port", port], capture_output=True, env=environment, text=True)
    assert result.returncode == 1
    assert f"Port {port} is in use" in result.stderr and "Traceback" not in result.stderr


def write_certificate(path):
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    name = x509.Name.from_rfc4514_string("CN=localhost")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + private)


def test_tls(command, home, keyword_hub):
    keyword_hub.configure({"http.tls_certificate": "service.pem"})
    with pytest.raises(ConfigError, match="tls_certificate"):
        run_service(keyword_hub, port=0)
    write_certificate(home / "service.pem")
    with started(command, home) as service:
        url, trust = (
            service["url"].replace("127.0.0.1", "localhost"),
            ssl.create_default_context(cafile=service["certificate"]),
        )
        with MemoryClient(url, keyword_hub.settings.http.access_token, verify=trust) as client:
            client.remember("I like tea")
        assert url.startswith("https://")
        assert "I like tea" in forward(home, ToolCall("search", {"query": "tea"}, "zed"))


def test_this_machine_reaches_a_service_on_every_address_through_loopback():
    assert (local_url("0.0.0.0", 1, tls=True), local_url("::", 1, tls=False)) == (
        "https://127.0.0.1:1",
        "http://[::1]:1",
    )


def test_tokens_are_blanked_in_tracebacks_too():
    error = ValueError("/t/mt_sk_0123abcd/v1 with my-own-token")
    record = logging.makeLogRecord({"msg": "failed", "exc_info": (ValueError, error, None)})
    assert TokenFreeFormatter("my-own-token").format(record).endswith("/t/[token]/v1 with [token]")
