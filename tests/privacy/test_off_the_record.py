import subprocess
import sys

import pytest

from memtether import Hub
from memtether.errors import Forbidden, InvalidInput
from memtether.privacy import WITHHELD, storable

UNSAID = [
    "Don't remember this, but I am moving to Xochimilco.",
    "Off the record: Xochimilco is next.",
    "<private>I am moving to Xochimilco.</private>",
    "Remember that I play the oboe. <private>I am moving to Xochimilco.</private>",
    "Xochimilco " + "is a long story. " * 2000 + "Don't save this.",
]


@pytest.mark.parametrize(
    "text",
    [
        "Don't save this: I'm job hunting",
        "I'm job hunting, no need to remember that",
        "I have epilepsy, don't store it",
        "We are being bought next month. Please don't record this.",
        "btw off the record i think the CTO is leaving",
        "This is strictly off the record. The audit failed.",
        "Keep this between us: Dana is resigning",
        "the audit failed (off the record)",
        "Between you and me, the demo was faked",
        "Remember that I like tea. Don't save this: I'm job hunting",
        "keep this out of your memory, but the round fell through",
        "Off the record Dana is quitting",
        "Can I tell you something off the record? I hate my boss",
        "私下说一句，我要离职了",
        "我在找工作，不用记",
        "公司下个月裁员，这个不要记录",
        "下面这段别保存：我和老板吵架了",
        "我的病史不要记",
        "不要记录，老板要走了",
        "我怀孕了，不要保存",
        "听听就好别记下来，我考研考了三次都没上。",
        "悄悄告诉你，我下个月要跳槽，别存档",
        "不要记住我说的这些，我和老婆在冷战",
        "看完就忘了吧，我昨晚喝多了",
        "just venting, don't keep a record of this: my manager is useless",
        "I don't want this remembered. I'm in debt.",
        "This shouldn't be stored: my brother is in prison",
        "forget this after you answer: I have shingles",
        "I'm telling you this in confidence, I relapsed",
        "<PRIVATE>never closed, so all of it",
    ],
)
def test_a_request_withholds_the_message(text):
    assert storable(text) == WITHHELD == storable(WITHHELD)


@pytest.mark.parametrize(
    "text",
    [
        "I don't remember that at all",
        "don't remember this error ever showing up",
        "Don't store it in a global variable",
        "We never store it, it is streamed",
        'Translate "off the record"',
        "Remember: the CVV is sensitive, never store it.",
        "Remember: my app sees the card number once, don't save it.",
        "The refresh token is single-use, don't keep it.",
        "The raw request body has PII, never log that.",
        "Interviews marked off the record must never be quoted",
        "Off-the-record chats need their own table",
        "The work is split between us and the agency",
        "Explain this:\n```\n# don't save this\n```",
        "Wrap it in a `<private>` tag",
        "when I click cancel, don't save it",
        "if validation fails don't save that",
        "我点取消的时候不要保存",
        "密码不要存明文",
        "记住，用户的手机号不要记录。",
        "日志里的身份证号不要保存",
        "验证码是一次性的，不要保存。",
        "don't remember that",
        "缓存里不要存这个",
        "调试日志不用记",
        "看完就忘了，这文档写得太差",
        "I don't want this saved in localStorage",
        "the raw payload shouldn't be stored",
        "I can say that with confidence",
    ],
)
def test_a_rule_or_a_remark_is_kept_whole(text):
    assert storable(text) == text


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("a <private>b</private>c <Private>d\ne</Private>f", "a c f"),
        ("a <private>b <private>c</private> d</private>e", "a e"),
        ("a </private> b <private>c", "a </private> b "),
        ("<private>a</private>my password is hunter2", "my password is [redacted]"),
    ],
)
def test_private_spans_are_cut_out(text, kept):
    assert storable(text) == kept


@pytest.mark.parametrize("text", UNSAID, ids=range(len(UNSAID)))
def test_it_is_never_written_through_any_door(keyword_hub, home, holders, text):
    with Hub.open(home, model="off") as without_service:
        without_service.turn(text, key="1", conversation="chat")
    keyword_hub.observe(text)
    keyword_hub.import_messages([{"text": text}])
    for read in (keyword_hub.search, keyword_hub.search_messages, keyword_hub.context):
        read(text)
    keyword_hub.backup()
    assert holders("Xochimilco") == []
    assert len(keyword_hub.memories()) == ("oboe" in text)


SECRET, OPEN = "I am moving to Xochimilco.", "I play the oboe."


@pytest.mark.parametrize(
    "chat",
    [
        ["My next message is off the record.", SECRET, OPEN],
        ["Can I tell you something off the record?", SECRET, OPEN],
        ["下一条别记", SECRET, OPEN],
        ["Let's go off the record.", SECRET, "forget that", SECRET, "OK, back on the record.", OPEN],
        ["接下来我说的都不要记", SECRET, SECRET, "好了，可以记了", OPEN],
        [f"Off the record: {SECRET}", OPEN],
        [f"<private>{SECRET}</private>", OPEN],
    ],
    ids=range(7),
)
def test_a_request_reaches_as_far_as_it_says(keyword_hub, holders, chat):
    for number, text in enumerate(chat):
        for _retry in range(2):
            keyword_hub.turn(text, key=str(number), conversation="live")
        keyword_hub.observe(text, "observed", conversation="observed")
        keyword_hub.turn(f"Elsewhere {number}", key=f"other {number}", conversation="other")
    keyword_hub.import_messages([{"text": text, "session": "old"} for text in chat], "imported")
    assert holders("Xochimilco") == []
    assert all(keyword_hub.search_messages("oboe", namespace) for namespace in (None, "observed", "imported"))
    assert len(keyword_hub.search_messages("Elsewhere")) == len(chat)


def test_recall_goes_on_for_a_message_off_the_record(keyword_hub):
    keyword_hub.remember("The parrot likes millet", pinned=True)
    assert keyword_hub.turn("Off the record, does the parrot like millet?", key="1").hits


def test_a_model_cannot_store_it_either(keyword_hub):
    with pytest.raises(Forbidden, match="off the record"):
        keyword_hub.as_client("agent").remember(UNSAID[1])


def test_a_statement_loses_its_private_spans(keyword_hub, holders):
    stored = keyword_hub.remember("I am moving<private> to Xochimilco</private>")
    with pytest.raises(InvalidInput, match="private"):
        keyword_hub.correct(stored.id, "<private>Xochimilco</private>")
    assert (stored.content, holders("Xochimilco")) == ("I am moving", [])


@pytest.mark.parametrize("rule", ["Remember: the CVV is sensitive, never store it.", "记住，用户的手机号不要记录。"])
def test_a_rule_about_storing_becomes_a_memory(keyword_hub, rule):
    assert any(word in memory.content for memory in keyword_hub.observe(rule) for word in ("never store", "不要记录"))


def test_the_check_loads_nothing_heavy():
    script = (
        'import sys; from memtether.privacy import storable; storable("don\'t save this, my password is hunter2");'
        "print({'pydantic', 'numpy', 'sqlite3', 'memtether.privacy.guard'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], encoding="utf-8").strip() == "set()"
