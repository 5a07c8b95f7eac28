import subprocess
import sys

import pytest

FAKE = "Fake0Fake1Fake2Fake3Fake4Fake5Fake6Fake7Fake8Fake9"


@pytest.mark.parametrize(
    ("template", "credential"),
    [
        ("export API_KEY={}", "sk-test-FAKE0000.fake1111"),
        ("use {} for now.", "sk-test-FAKE0000.fake1111"),
        ("用{}调用", f"sk-ant-api03-{FAKE}"),
        ("connect with {}.", "mt_sk_abcDEF123-_xyz"),
        ("push with {}", f"ghp_{FAKE[:36]}"),
        ("try {}", f"hf_{FAKE[:34]}"),
        ("id {}", "AKIA" + "FAKE" * 4),
        ("mail with {}.", f"SG.{FAKE[:22]}.{FAKE[:43]}"),
        ("the bot is {}", f"123456789:{FAKE[:35]}"),
        ("the bot is {}", f"M{FAKE[:23]}.{FAKE[:6]}.{FAKE[:27]}"),
        ("run with {}", f"glrt-{FAKE[:20]}"),
        ("run with {}", f"GR1348941{FAKE[:20]}"),
        ("mail with {}", "0f" * 16 + "-us12"),
        ("upload with {}", f"pypi-AgEIcHlwaS5vcmc{FAKE}{FAKE}"),
        ("charge with {}", f"sq0csp-{FAKE[:43]}"),
        ("text with {}", "SK" + "0f" * 16),
        ("got {} back", f"eyJ{FAKE}.eyJ{FAKE}.{FAKE}"),
        ("aws_secret_access_key = {}", f"{FAKE[:20]}/{FAKE[:19]}"),
        ("postgres://app:{}@db.example.com:5432/app", "p@ss!word"),
        ("redis://:{}@localhost", "letmein"),
        ("https://example.com/?access_token={}&page=2", "abc123def456"),
        ("curl -H 'Authorization: Bearer {}'", "abcdefgh"),
        ("curl -u admin:{} localhost", "letmein"),
        ("mysql -u root -p{} shop", "letmein"),
        ("login --password {} --verbose", "letmein"),
        ('{{"password": "{}", "user": "app"}}', "open sesame"),
        ("DB_PASS={}", "letmein"),
        ("PGPASSWORD={} psql", "postgres"),
        ("JWT_SECRET={}", "changeme"),
        ("**Password:** {}", "hunter2"),
        ("Password:\n{}", "hunter2"),
        ("My password is {}.", "hunter2"),
        ("my wifi password is {} and the network is Home", "swordfish"),
        ("The password for the staging database is {}", "Tr0ub4dor&3"),
        ("my passphrase is {}", "correct horse battery staple"),
        ("I changed my password to {} yesterday", "Summer2026!"),
        ("my PIN is {}", "4821"),
        ("my api key is {}", "9f8e7d6c5b4a"),
        ("我的密码是{}，别告诉别人", "abc123456"),
        ("数据库密码：{}", "letmein"),
        ("账号admin密码{}", "888888"),
        ("密码改成了{}", "Qwer!234"),
        ("密码是“{}”", "芝麻开门"),
        ("接口密钥为 {}", "a1b2c3d4e5f6"),
        ("here:\n{}\nthanks", f"-----BEGIN RSA PRIVATE KEY-----\n{FAKE}\nab==\n-----END RSA PRIVATE KEY-----"),
        ("cut off: {}", f"-----BEGIN PRIVATE KEY-----\n{FAKE}\n{FAKE}"),
    ],
)
def test_a_credential_is_redacted_and_the_rest_stays(guard, template, credential):
    text, expected = template.format(credential), template.format("[redacted]")
    assert guard.admit(text) == (expected, {})
    assert guard.masked(text) == expected
    assert guard.admit(expected) == (expected, {})


@pytest.mark.parametrize(
    "text",
    [
        "My password is stored in 1Password",
        "The password is wrong.",
        "The password is too short",
        "Password: must be 12 characters or more",
        "The password is 12 characters long",
        "We use a password manager, and passwords are hashed with argon2",
        "The token is expired, and the token limit is 128000",
        "max_tokens=4096, token_count: 12345678",
        "The secret is patience",
        "The primary key is user_id",
        "We use bearer authentication",
        "password = os.environ['DB_PASSWORD']",
        "API_KEY=$OPENAI_API_KEY and TOKEN=<your token>",
        "def login(password: str, token: str | None = None)",
        "I prefer sk-learn-style-estimators and task-management-2026",
        "pin numpy to 2.1.3",
        "http://localhost:8080/users/@me",
        "commit 3f786850e387550fdab836ed7e6dc881de23001b",
        "密码是用bcrypt加密的，密码至少8位",
        "我忘记密码了，token是按量计费的",
    ],
)
def test_talk_about_credentials_is_left_alone(guard, text):
    assert guard.admit(text)[0] == text


def test_attributes_are_redacted_by_shape_and_by_name(guard):
    attributes = {"note": "use mt_sk_abcdef123", "db_password": "hunter2", "city": "Lyon"}
    assert guard.admit("Log in with hunter2", attributes) == (
        "Log in with [redacted]",
        {"note": "use [redacted]", "db_password": "[redacted]", "city": "Lyon"},
    )


def test_ordinary_text_loads_nothing_heavy():
    script = (
        "import sys, types; from memtether.privacy import Guard;"
        "Guard(types.SimpleNamespace(mask_contacts=True, secret_field_keys=[]), None).masked('I prefer tabs');"
        "print({'pydantic', 'cryptography'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], encoding="utf-8").strip() == "set()"
