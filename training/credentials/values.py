"""Made-up values: secrets, and the harmless things that look like them."""

import random
import string
import uuid
from collections.abc import Callable

_ALPHANUMERIC = string.ascii_letters + string.digits
_HEX = "0123456789abcdef"
_LEET = {"a": "@4", "e": "3", "i": "1!", "o": "0", "s": "$5", "t": "7", "l": "1"}
_PINYIN = (
    "zhang li liu chen yang huang zhao wu zhou xu sun hu guo wei jing hao jun yan lei tao qiang ceshi woaini yunwei"
)
_WALKS = "qwer asdf zxcv 1qaz 2wsx qaz wsx 1q2w3e abc abcd aa qwe asd admin root test pass password welcome letmein"
_ROLES = "app api web db dev test qa ops ro rw svc bot ci admin user prod stage node worker demo backup"
_PRODUCTS = """
Office Outlook Excel Exchange Teams Windows Server Chrome Firefox Safari Edge Android iPhone iPad Pixel Galaxy Mate
Ubuntu Fedora Rocky Django Rails Laravel Spring Vue React Next Nuxt Angular Bootstrap Tailwind Webpack Gradle Tomcat
Nginx Oracle Mongo Kafka Keycloak Shiro Jenkins Unity Xcode Swift Dotnet Node Java cuda libssl openssl php python
redis pg Error Sprint
"""
_STANDARDS = """
sha256 sha512 SHA-256 SHA-1 HMAC-SHA1 AES-128-CBC AES256 RSA-2048 rsa4096 ECDSA-P256 ed25519 x25519 argon2id PBKDF2
pbkdf2_sha256 ChaCha20-Poly1305 HS256 HS512 ES384 base64url base32 utf8mb4 UTF-16 ISO-27001 ISO8601 RFC6749 PKCS12
PKCS#8 X.509 x509v3 TLS1.3 TLSv1.2 OAuth2.0 oauth2-proxy SAML2.0 WPA2-PSK WPA3-SAE FIDO2 802.1X NTLMv2 SCRAM-SHA-256
SM2/SM3 caching_sha2_password 1Password KeePassXC2 fail2ban auth0-spa-js oauth4webapi w3c-webauthn log4j2 i18next
k8s-secret s3cmd Route53 EC2-classic varchar255 uint64 float32 Windows11 Win2019 macOS14 Android14 iPadOS17 CentOS7
Debian12 MySQL8 MySQL5.7 Postgres16 Redis7 Java21 JDK1.8 Python3 Node20 React18 Angular17 SpringBoot3 Office365
Chrome120 gpt-4o-mini llama3-70b claude-3-opus o200k_base RTX4090 HEAD~1 HEAD~2 HEAD^2 main@origin SP800-57
NIST-800-53 PCI-DSS4 SOC2-Type2 GB/T22239 OWASP-Top10 SQL+Server+17 utf8+bom ESP32-S3 STM32F103 C++20 x86_64 arm64-v8a
256-bit 128bit 30days 15min 86400s 1000ms 8-char 6-digit 12chars 1920x1080
"""


class Values:
    """`words` are plain words, and `seen` are harmless values from real text."""

    def __init__(self, chance: random.Random, words: list[str], seen: list[str]) -> None:
        self._chance, self._words, self._seen = chance, words, seen

    def password(self) -> str:
        pick, word, number, symbol = self._chance.choice, self._word, self._number, self._symbol
        return self._one_of(
            lambda: word() + number(),
            lambda: word() + word() + number(),
            lambda: word() + number() + symbol(),
            lambda: word() + symbol() + number(),
            lambda: word() + pick("_-.") + number() + pick(["", "", symbol(), self._run(string.ascii_letters, 1, 2)]),
            lambda: word() + symbol() + word() + pick(["", number()]),
            lambda: word() + symbol() + self._run(string.ascii_lowercase, 1, 3) + self._run(string.digits, 1, 2),
            lambda: word() + number() + word() + pick(["", symbol()]),
            lambda: pick("-_.").join([*(word() for _ in range(pick([2, 2, 3]))), number()]),
            lambda: self._leet(word() + pick(["", "_", "-", symbol()]) + word()) + pick(["", number(), symbol()]),
            lambda: self._leet(word()) + pick([symbol(), "_", ""]) + number(),
            lambda: number() + word() + pick(["", symbol()]),
            lambda: self._run(string.ascii_letters, 1, 3) + pick(["", symbol()]) + self._run(string.digits, 6, 9),
            lambda: self._run(_ALPHANUMERIC, 8, 20),
            lambda: self._run(_ALPHANUMERIC + "!@#$%^&*_-" * 2, 8, 20),
            lambda: self._run(string.ascii_lowercase + string.digits * 2, 8, 16),
        )

    def key(self) -> str:
        pick = self._chance.choice
        prefix = self._run(string.ascii_lowercase, 1, 5) + pick(["_", "-", ".", "_live_", "_test_", "-v1-"])
        return pick(["", "", "", prefix]) + self._one_of(
            lambda: self._hex(16, 20, 24, 32, 32, 32, 40, 48, 64),
            lambda: self._hex(32, 40, 64),
            lambda: self._hex(16, 32).upper(),
            lambda: self._run(_ALPHANUMERIC, 16, 64),
            lambda: self._run(_ALPHANUMERIC + "-_", 20, 64),
            lambda: self._run(_ALPHANUMERIC + "+/", 22, 64),
            lambda: self._run(string.ascii_lowercase + string.digits, 16, 40),
            lambda: self._run(string.ascii_uppercase + string.digits, 16, 32),
            lambda: self._run(string.ascii_lowercase, 16, 16),
            lambda: self._run(string.ascii_uppercase, 2, 4) + self._hex(32, 48),
            lambda: self._run(_ALPHANUMERIC, 8, 32) + pick(".~-") + self._run(_ALPHANUMERIC, 16, 40),
            lambda: "-".join(self._run(string.ascii_uppercase + string.digits, 5, 5) for _ in range(pick([3, 4, 5]))),
            self._uuid,
        )

    def code(self) -> str:
        return self._run(string.digits, 4, 8) + self._chance.choice(["", "", "", "", "", "#"])

    def backup_code(self) -> str:
        letters = self._chance.choice([string.digits, _HEX, string.ascii_uppercase + string.digits])
        return "-".join(self._run(letters, 4, 5) for _ in range(self._chance.choice([2, 2, 3])))

    def user(self) -> str:
        pick, role = self._chance.choice, self._chance.choice(_ROLES.split())
        return self._one_of(
            lambda: pick(["root", "admin", "admin", "sa", "administrator", "guest", "ubuntu", "postgres"]),
            lambda: self._word().lower(),
            lambda: self._word().lower() + pick("_-.") + role,
            lambda: self._word().lower() + pick(["", "", "_"]) + self._number(),
            lambda: pick([role, self._word().lower() + "_" + role]) + pick(["1", "01", "02", "001", "2"]),
            lambda: (
                f"{self._word()}{pick(['', '', self._number()])}@{self._word()}.{pick(['com', 'io', 'cn'])}".lower()
            ),
            lambda: "1" + self._run(string.digits, 10, 10),
        )

    def host(self) -> str:
        pick, role = self._chance.choice, self._chance.choice(_ROLES.split())
        name = f"{pick([role, self._word().lower()])}{pick(['', '-', '-prod-'])}{pick(['1', '01', '02', '3'])}"
        address = ".".join(str(self._chance.randrange(255)) for _ in range(4))
        return pick([address, address, name, f"{name}.{self._word().lower()}.{pick(['com', 'local', 'internal'])}"])

    def id(self) -> str:
        pick = self._chance.choice
        return self._one_of(
            lambda: self._hex(7, 8, 12, 16, 24, 32, 40, 40, 64),
            lambda: self._hex(7, 32, 40),
            lambda: self._run(string.digits, 5, 19),
            lambda: self._run(string.ascii_uppercase, 1, 4) + pick(["", "-"]) + self._run(string.digits, 4, 14),
            lambda: self._run(string.ascii_uppercase + string.digits, 6, 26),
            lambda: self._run(string.ascii_lowercase, 1, 5) + pick(["_", "-", ""]) + self._hex(8, 16, 17),
            lambda: pick(["", "cus_", "req_", "price_", "msg_"]) + self._run(_ALPHANUMERIC, 11, 44),
            self._uuid,
        )

    def term(self) -> str:
        pick, word = self._chance.choice, lambda: self._chance.choice(self._words)
        return self._one_of(
            lambda: pick(self._seen),
            lambda: pick(self._seen),
            lambda: pick(_STANDARDS.split()),
            lambda: pick(_STANDARDS.split()),
            lambda: pick(_PRODUCTS.split()) + pick([self._run(string.digits, 1, 2), "365", "2019", "2022"]),
            lambda: word().title() + pick(["2", "3", "11", "16", "2.0", "3.1", "10.4"]),
            lambda: pick("_-").join([word(), word(), pick(["v2", "v3", "2", "01", "2024", "2025", "s3", "k8s"])]),
            lambda: word().title() + word().title() + pick(["V2", "2"]) + pick(["", ".java", ".vue", ".ts"]),
            lambda: word().title() + pick([word().title(), word()[:2].upper()]) + self._run("23456789", 1, 1),
            lambda: word()[:4].upper() + self._run(string.digits, 2, 4) + "-" + self._run("12345678ABC", 1, 3),
            lambda: f"{word()}/{word()}-{pick(['v2', '123', '2fa', '4821'])}",
            lambda: f"{word()}@{self._chance.randrange(20)}.{self._chance.randrange(20)}.0",
            lambda: self._run(string.ascii_uppercase, 2, 5) + pick(["-", ""]) + self._run(string.digits, 3, 5),
        )

    def number(self) -> str:
        return self._chance.choice(["1000", "1024", "2048", "3600", "8080", "10000", "86400", "128000", self.code()])

    def _one_of(self, *makers: Callable[[], str]) -> str:
        return self._chance.choice(makers)()

    def _run(self, letters: str, shortest: int, longest: int) -> str:
        run = "".join(self._chance.choices(letters, k=self._chance.randint(shortest, longest)))
        return run.strip("-/") or run

    def _hex(self, *lengths: int) -> str:
        return "".join(self._chance.choices(_HEX, k=self._chance.choice(lengths)))

    def _uuid(self) -> str:
        return str(uuid.UUID(int=self._chance.getrandbits(128), version=4))

    def _word(self) -> str:
        pick = self._chance.choice
        pinyin = pick(_PINYIN.split()) + pick(["", *_PINYIN.split()])
        word = pick([pick(self._words)] * 5 + [pinyin, pick(_WALKS.split()), pick(_ROLES.split())])
        return pick([word, word.title()])

    def _number(self) -> str:
        year = str(self._chance.randint(1970, 2030))
        usual = self._chance.choice(["1", "123", "1234", "123456", "666", "888", "520", "007"])
        return self._chance.choice([year, usual, self._run(string.digits, 1, 2), self._run(string.digits, 2, 6)])

    def _symbol(self) -> str:
        return self._chance.choice("!!!@@@##$%&*^~+")

    def _leet(self, word: str) -> str:
        pick = self._chance.choice
        return word[0] + "".join(pick(each + _LEET.get(each, "")) for each in word[1:])
