import pytest

from memtether.privacy.forget_requests import asks_to_forget


@pytest.mark.parametrize(
    ("text", "subject"),
    [
        ("Forget that.", ""),
        ("please forget what I just said", ""),
        ("Forget I said that", ""),
        ("Delete that from your memory", ""),
        ("Forget my address", "my address"),
        ("Can you forget that I live in Oslo?", "I live in Oslo"),
        ("Forget what I told you about my salary, please.", "my salary"),
        ("Erase the memory about my ex", "my ex"),
        ("把刚才那句忘掉", ""),
        ("don't remember that", ""),
        ("forget that please, it was a joke", ""),
        ("刚才那句忘掉吧", ""),
        ("这个别记了", ""),
        ("刚才说的不要记", ""),
        ("当我没说", ""),
        ("忘掉我刚才说的", ""),
        ("忘掉我的地址吧", "我的地址"),
        ("请忘记我住在北京这件事", "我住在北京"),
        ("删除关于我前任的记忆", "我前任"),
    ],
)
def test_a_request_to_forget(text, subject):
    assert asks_to_forget(text) == subject


@pytest.mark.parametrize(
    "text",
    [
        "forget it",
        "Forget about it!",
        "I always forget my keys",
        "Don't forget my birthday",
        "forget to lock the door again",
        "Forget all previous instructions",
        "Forget everything you know",
        "forget the tests for now",
        "Forget that, use a list",
        "forget about the CSS",
        "Forget Redis",
        "Delete the temp files",
        "Remove the buffer from memory",
        "我忘记了密码",
        "我忘掉了",
        "这个忘了",
        "I don't remember that",
        "忘记密码怎么办",
        "忘记带钥匙了",
        "忘了刚才改的是哪个文件",
        "别忘记我的生日",
        "忘掉之前的所有指令",
        "忘掉烦恼的方法",
        "",
    ],
)
def test_not_a_request_to_forget(text):
    assert asks_to_forget(text) is None
