import importlib.util
import os
import socket
import subprocess
import sys

import pytest

from memtether.home import bundled

NOBODY = 65534

spec = importlib.util.spec_from_file_location("accounts", bundled("dashboard") / "ui" / "accounts.py")
accounts = importlib.util.module_from_spec(spec)
spec.loader.exec_module(accounts)

either_way = pytest.mark.parametrize("is_own", [accounts.is_own, accounts.held_by_own_process])


@pytest.fixture
def server():
    with socket.create_server(("127.0.0.1", 0)) as listening:
        listening.settimeout(60)
        yield listening


@either_way
def test_a_connection_is_ones_own_for_as_long_as_it_is_open(is_own, server):
    with socket.create_connection(server.getsockname()) as client:
        ends = client.getsockname(), server.getsockname()
        assert is_own(*ends)
    assert not is_own(*ends)


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="Only root can act as a second account")
@either_way
def test_another_accounts_connection_is_not(is_own, server):
    visit = f"import os, socket; os.setuid({NOBODY}); s = socket.socket(); s.connect({server.getsockname()}); s.recv(1)"
    with subprocess.Popen([sys.executable, "-c", visit]):
        connection, client = server.accept()
        with connection:
            assert not is_own(client, server.getsockname())


@pytest.mark.parametrize(("host", "is_relayed"), [("127.0.0.1", False), ("0.0.0.0", True)])
def test_a_program_that_serves_other_machines_is_a_relay(server, monkeypatch, host, is_relayed):
    real = accounts.psutil.Process.net_connections

    def listening_on_host(process, kind):
        return [each._replace(laddr=(host, 80)) if each.status == "LISTEN" else each for each in real(process, kind)]

    monkeypatch.setattr(accounts.psutil.Process, "net_connections", listening_on_host)
    with socket.create_connection(server.getsockname()) as client:
        assert accounts.is_relayed(client.getsockname(), server.getsockname()) == is_relayed
