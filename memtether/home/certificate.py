"""The certificate that a service shows: the one in the settings, or else one that the home makes for itself."""

import contextlib
import hashlib
import ipaddress
import socket
import ssl
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import ExtendedKeyUsageOID

from memtether.errors import ConfigError, StorageError
from memtether.home import write_atomically
from memtether.home.addresses import EVERY_ADDRESS, network_addresses
from memtether.settings import HttpSettings

CERTIFICATE_FILE = "tls/certificate.pem"
_KEY_FILE = "tls/key.pem"  # holds the certificate too, so that of two racing processes one makes both

# Devices trust this very certificate, so it must outlast them, and hold on one whose clock is wrong.
_VALID_BEFORE, _VALID_AFTER = timedelta(days=365), timedelta(days=30 * 365)


class Certificate(NamedTuple):
    path: Path
    context: ssl.SSLContext


def service_certificate(home: Path, http: HttpSettings) -> Certificate:
    """Checked, and made if need be. A relative path in the settings is inside the home."""
    if http.tls_certificate or http.tls_key:
        path, key = (home / Path(name or "").expanduser() for name in (http.tls_certificate, http.tls_key))
        key = key if http.tls_key else path
        remedy = "Name a PEM certificate and its unencrypted key in http.tls_certificate and http.tls_key."
    else:
        path, key = _own_files(home, http)
        remedy = f"Delete {path.parent} to make new ones. Each device must then join again."
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    try:
        context.load_cert_chain(path, key, password="")
    except OSError as error:
        raise ConfigError(f"Cannot use the certificate {path} with the key {key}: {error.strerror}. {remedy}") from None
    return Certificate(path, context)


def fingerprint(der: bytes) -> str:
    return hashlib.sha256(der).hexdigest()


def fingerprint_of_file(path: Path) -> str:
    return fingerprint(x509.load_pem_x509_certificates(path.read_bytes())[0].public_bytes(serialization.Encoding.DER))


def _own_files(home: Path, http: HttpSettings) -> tuple[Path, Path]:
    path, key = home / CERTIFICATE_FILE, home / _KEY_FILE
    try:
        if not key.exists():
            key.parent.mkdir(mode=0o700, exist_ok=True)
            with contextlib.suppress(FileExistsError):
                write_atomically(key, _new_key_and_certificate([http.host, *http.allowed_hosts]), replace=False)
        certificate = b"".join(key.read_bytes().partition(ssl.PEM_HEADER.encode())[1:])
        if not path.exists() or path.read_bytes() != certificate:
            write_atomically(path, certificate)
    except OSError as error:
        raise StorageError(f"Cannot use {key.parent}: {error.strerror}. Mend that and try again.") from error
    return path, key


def _new_key_and_certificate(hosts: list[str]) -> bytes:
    """Devices ignore the names in it. They are for programs such as curl, which are given it as an authority."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.now(UTC)
    subject = x509.Name.from_rfc4514_string("CN=MemTether")
    every = dict.fromkeys(["localhost", "127.0.0.1", "::1", socket.gethostname(), *network_addresses(), *hosts])
    names = [_general_name(host) for host in every if host and host.isascii() and host not in EVERY_ADDRESS]
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(now - _VALID_BEFORE)
        .not_valid_after(now + _VALID_AFTER)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
        .add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(key.public_key()), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private + certificate.public_bytes(pem)


def _general_name(host: str) -> x509.GeneralName:
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
