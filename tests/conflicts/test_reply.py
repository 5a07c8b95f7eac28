import pytest

from memtether.conflicts import read_reply

CACHE = ("采用 Redis 做缓存层", "缓存还是用 Memcached，查过了性能更好")
CI = ("Our CI runs on Jenkins", "Our CI runs on GitHub Actions")
EDITOR = ("My editor is Vim", "I switched from Vim to Zed")
CITY = ("我住在北京", "我搬到上海了")
OLIVES = ("I love olives", "I hate olives")
KAYAK = ("I own a kayak", "I sold my kayak")
PORT = ("The server listens on port 8080", "The server listens on port 9090")


@pytest.mark.parametrize(
    ("dispute", "replies", "choice"),
    [
        (CACHE, ["Memcached", "memcached.", "用后者", "not Redis", "the new one", "The latter, thanks"], "keep_new"),
        (CACHE, ["We use Memcached now", "Memcached, it's faster", "不用 Redis 了", "以新的为准"], "keep_new"),
        (
            CACHE,
            ["Memcached, not Redis", "Redis is wrong", "第二个", "No, Memcached", "没错，用 Memcached"],
            "keep_new",
        ),
        (CACHE, ["Memcached. Now write the config file.", "Memcached instead of Redis", "not the old one"], "keep_new"),
        (CACHE, ["Redis", "还是 Redis 吧", "前者", "keep the old one", "Let's stick with Redis"], "keep_old"),
        (CACHE, ["不是 Memcached，是 Redis", "Redis, Memcached was only a trial", "原来的那个"], "keep_old"),
        (CACHE, ["both", "Keep both", "两个都用", "都对", "Both are true", "Redis 和 Memcached 都用"], "keep_both"),
        (CI, ["I already told you, we moved to GitHub Actions", "as I said it's GitHub Actions"], "keep_new"),
        (
            CI,
            ["ugh, stop asking. we switched to GitHub Actions two months ago", "Didn't I tell you? Not Jenkins"],
            "keep_new",
        ),
        (
            CI,
            ["我都说了，换成 GitHub Actions 了", "不是说过了吗，GitHub Actions", "现在都用 GitHub Actions"],
            "keep_new",
        ),
        (
            CI,
            ["For the last time: Jenkins", "Good question. We still use Jenkins", "跟你讲过了，还是 Jenkins"],
            "keep_old",
        ),
        (EDITOR, ["Zed", "I use Zed these days"], "keep_new"),
        (EDITOR, ["Vim", "still Vim"], "keep_old"),
        (CITY, ["上海", "我现在住上海"], "keep_new"),
        (CITY, ["还在北京", "北京"], "keep_old"),
        (OLIVES, ["I hate them", "I don't like olives"], "keep_new"),
        (OLIVES, ["I love them"], "keep_old"),
        (KAYAK, ["I sold it"], "keep_new"),
        (KAYAK, ["I still have the kayak", "I still own it"], "keep_old"),
        (PORT, ["9090", "port 9090"], "keep_new"),
        (PORT, ["It's 8080"], "keep_old"),
    ],
)
def test_plain_answers(dispute, replies, choice):
    assert {reply: read_reply(reply, *dispute) for reply in replies} == dict.fromkeys(replies, choice)


@pytest.mark.parametrize(
    "reply",
    [
        "",
        "yes",
        "no",
        "thanks",
        "neither",
        "not both",
        "都不对",
        "not sure",
        "I don't know",
        "Redis?",
        "Redis or Memcached",
        "Redis, Memcached or Hazelcast",
        "How do I install Redis?",
        "Write a Dockerfile for Memcached",
        "restart redis",
        "Create a new file",
        "Run both tests",
        "帮我写一个 Redis 的连接池",
        "Memcached 怎么配置",
        "性能",
        "缓存",
        "Fix the header first",
        "Delete the file, the old one",
        "Write a Dockerfile, for Memcached",
        "If the benchmark is good, we use Memcached",
        "We used Redis last year",
        "My friend moved to Memcached",
        "I told you",
        "Redis " + "is something I read about " * 10_000,
    ],
    ids=lambda reply: reply[:30],
)
def test_anything_else_resolves_nothing(reply):
    assert read_reply(reply, *CACHE) is None
