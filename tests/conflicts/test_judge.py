import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memtether.conflicts import Judge, Statement, Verdict, decide, in_company, read_reply
from memtether.conflicts.tokens import tokenise
from memtether.settings import ConflictSettings

REPLACING = [
    ("I love olives", "I hate olives"),
    ("My editor is Vim", "My editor is now Zed"),
    ("I own a kayak", "I sold my kayak"),
    ("I live in Paris", "I live in Rome"),
    ("I live in Lisbon", "I moved to Porto last week"),
    ("I live in Beijing", "我搬到上海了"),
    ("采用 Redis 做缓存层", "缓存还是用 Memcached，查过了性能更好"),
    ("Service 17 listens on port 8017", "Service 17 listens on port 9000"),
    ("I'm working on the audit trail", "The audit trail is done"),
    ("正在做退款回调", "退款回调已完成"),
]
COEXISTING = [
    ("Service 17 listens on port 8017", "Service 18 listens on port 8018"),
    ("I live in Beijing", "My sister moved to Chengdu"),
    ("我对花生过敏", "我对猫毛过敏"),
    ("I own a kayak", "I sold my trumpet"),
    ("Anna lives in Paris", "Marek lives in Paris"),
    ("We deploy on Tuesdays", "I hate olives"),
]


@pytest.fixture(params=["model", "keywords"])
def judge(request, tmp_path):
    return Judge(request.getfixturevalue("embedder") if request.param == "model" else None, tmp_path)


def compare(judge, old, new):
    return judge.compare([(Statement(old, "fact", None), Statement(new, "fact", None))])[0]


def outcome(judge, old, new, confidence=0.8, imported=False, protected=False):
    verdict = compare(judge, old, new)
    return decide(
        verdict.same,
        verdict.replaces,
        old_confidence=confidence,
        new_confidence=confidence,
        imported=imported,
        protected=protected,
        settings=ConflictSettings(),
        announced=verdict.announced,
    )


@pytest.mark.parametrize(("old", "new"), REPLACING)
def test_a_change_is_caught(judge, old, new):
    assert outcome(judge, old, new) in ("supersede", "queue")


@pytest.mark.parametrize(("old", "new"), COEXISTING)
def test_other_subjects_and_further_values_coexist(judge, old, new):
    assert outcome(judge, old, new) == "coexist"


@pytest.mark.parametrize("new", ["i prefer tabs.", "Tabs are my preference", "I like tabs for indenting"])
def test_a_rewording_is_the_same(judge, new):
    assert outcome(judge, "I prefer tabs", new) == "same"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The limit is 1.5 GB", "The limit is 15 GB"),
        ("The freezer is at -18 degrees", "The freezer is at 18 degrees"),
        ("我有三个孩子", "我有四个孩子"),
        ("My tutor is Anna", "My tutor is Anne"),
        ("I write C++", "I write C#"),
        ("The import job is slow", "The export job is slow"),
        ("I prefer tea over coffee", "I prefer coffee over tea"),
        ("I eat fish", "I don't eat fish"),
        ("Notes. " * 200 + "Port 1", "Notes. " * 200 + "Port 2"),
    ],
    ids=lambda text: text[:30],
)
def test_a_small_difference_is_never_merged(judge, old, new):
    assert compare(judge, old, new).same == 0


@pytest.mark.parametrize(
    ("text", "tokens"),
    [
        ("两千八", ["2800"]),
        ("两千零八", ["2008"]),
        ("一万五", ["15000"]),
        ("三百五十", ["350"]),
        ("三十五", ["35"]),
        ("30s", ["30", "seconds"]),
        ("k8s", ["k8s"]),
    ],
)
def test_a_number_has_one_spelling(text, tokens):
    assert tokenise(text) == tokens


def test_who_decides(judge):
    pair = "My editor is Vim", "My editor is Zed"
    assert outcome(judge, *pair) == "supersede"
    assert outcome(judge, *pair, confidence=0.9) == "queue"
    assert outcome(judge, *pair, confidence=0.9, imported=True) == "supersede"
    assert outcome(judge, *pair, protected=True) == "queue"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("we deploy on Thursdays", "heads up, deploys moved to Tuesdays"),
        ("消息队列用 RabbitMQ", "RabbitMQ 不用了,换成 Redis Streams"),
        ("we use redux for state", "redux is gone, state is in zustand"),
        ("接口端口是 8080", "端口改成 9090 了"),
    ],
)
def test_an_announced_change_is_applied_however_confident_both_are(judge, old, new):
    assert outcome(judge, old, new, confidence=1) == "supersede"
    assert outcome(judge, old, new, confidence=1, protected=True) == "queue"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (
            "we use pnpm here, not npm. don't create a package-lock",
            "we deploy on Thursdays, so this has to be merged by Wed",
        ),
        ("We use Kafka for events", "We're thinking of switching to Pulsar some day"),
        ("数据库用 PostgreSQL", "在考虑以后要不要换成 TiDB"),
        ("Install with uv, not pip", "Run the linter first, and use uv rather than pip"),
        ("我养了一只猫，叫豆包。", "豆包肠胃不好，只能吃低敏猫粮。"),
        ("我住在杭州。", "我现在是全职远程办公。"),
        ("The beta is limited to 200 families.", "The beta opened today, and 64 families have signed up."),
    ],
)
def test_talk_on_one_topic_is_no_conflict(judge, old, new):
    assert outcome(judge, old, new) == "coexist"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("We use pnpm and deploy on Thursdays", "Deploys moved to Tuesdays"),
        ("后端框架是 Django", "后端的任务调度改用 Celery 了"),
        ("三号机房放数据库", "五号机房停用了"),
    ],
)
def test_a_change_to_a_neighbour_or_to_half_of_a_statement_does_not_end_it(judge, old, new):
    assert outcome(judge, old, new) != "supersede"


class OtherEmbedder:
    """Has another size and another spread of cosines than the default, and records what it embeds."""

    name = "other"

    def __init__(self, embedder):
        self.embedder, self.seen = embedder, []

    def embed(self, texts):
        self.seen += texts
        vectors = self.embedder.embed(texts)[:, :256] + np.float32(0.05)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def test_another_embedder_is_measured_once_and_unrelated_pairs_embed_nothing(embedder, tmp_path):
    other = OtherEmbedder(embedder)
    judge = Judge(other, tmp_path)
    assert {outcome(judge, *pair) for pair in REPLACING} <= {"supersede", "queue"}
    assert {outcome(judge, *pair) for pair in COEXISTING} == {"coexist"}

    old, new = (Statement(text, "fact", other.embed([text])[0]) for text in COEXISTING[-1])
    other.seen.clear()
    Judge(other, tmp_path).compare([(old, new)])
    assert other.seen == []


PIECES = ["I", "my", "is", "not", "3", "一", "万", "了", "我", "用", ",", "Go", "May", "twenty", "one"]
TEXTS = st.text() | st.lists(st.sampled_from(PIECES)).map(" ".join)


@settings(max_examples=150)
@given(old=TEXTS, new=TEXTS, reply=TEXTS)
def test_any_text_gets_a_verdict(tmp_path, old, new, reply):
    verdict = compare(Judge(None, tmp_path), old, new)
    assert 0 <= verdict.same <= 1
    assert 0 <= verdict.replaces <= 1
    assert read_reply(reply, old, new) in (None, "keep_new", "keep_old", "keep_both")


def test_the_start_of_a_job_is_not_merged_with_its_finish(judge):
    assert outcome(judge, "We started the tax return", "The tax return is finished") != "same"
    assert outcome(judge, "报税刚开始", "The tax return is complete") != "same"


def about(topic, replaces, same=0.0):
    return Verdict(same, replaces, "A reason.", frozenset(topic.split()))


def test_doubt_fades_on_a_topic_where_other_memories_hold():
    doubtful, clear, *_ = in_company([about("bike", 0.45), about("bike", 0.99), about("bike", 0), about("bike red", 0)])
    assert doubtful.replaces < ConflictSettings().doubt_threshold
    assert "other memories on that topic" in doubtful.reason
    assert clear.replaces > ConflictSettings().replace_threshold
    assert clear.reason == "A reason."


@pytest.mark.parametrize(
    "verdicts",
    [
        [about("bike", 0.5), about("boat", 0), about("", 0)],
        [about("live", 0.8), about("live", 0.8), about("live", 0.8)],
        [about("bike", 0.2, same=0.9), about("bike", 0.8)],
    ],
    ids=["other topics", "earlier values of one attribute", "a restatement"],
)
def test_company_that_changes_nothing(verdicts):
    assert in_company(verdicts) == verdicts
