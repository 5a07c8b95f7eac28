"""Wording that tells for or against keeping a statement. The scorer learns what each cue is worth."""

import functools
import re
from dataclasses import dataclass


def pattern(english: str, chinese: str = "") -> re.Pattern[str]:
    """Whole English words or phrases, or Chinese anywhere. Alternatives may be laid out over several lines."""
    english, chinese = (re.sub(r"\n\s*", "", part) for part in (english, chinese))
    return re.compile(rf"\b(?:{english})\b" + (f"|{chinese}" if chinese else ""), re.IGNORECASE | re.ASCII)


TASK_VERBS = (
    "act as|add|allow me|analy[sz]e|answer|build|calculate|change|check|classify|compare|compose|"
    "compute|continue|conduct|convert|craft|create|"
    "debug|define|delete|describe|design|determine|develop|discuss|draft|draw|edit|evaluate|explain|express|extract|"
    "find|fix|generate|give|help|identify|implement|improve|install|let me know|list|look|make|move|open|optimi[sz]e|"
    "outline|paraphrase|plan|print|proofread|propose|prove|provide|put|read|recommend|refactor|remove|rename|rephrase|"
    "replace|return|review|rewrite|run|set up|share|show|solve|sort|suggest|summari[sz]e|teach|tell|translate|try|"
    "update|walk me|write"
)
TASK_VERBS_ZH = (
    "帮我|帮忙|麻烦你?|请(?![了假过客的求])|给我|替我|为我|告诉我|教我|推荐(?!系统|算法|模块|服务)|写[一个份篇段首封下]|生成[一个]|"
    "(?:根据|基于|针对|对于?)(?:以下|下[面列]|给[定出]|所?提供|这)|给定|"
    "列[出举一]|给出|解释|翻译[一成这下以]|总结[一下这]|介绍[一下]|分析[一下这]|描述|看[看下一]|查[查下一]|改[一下]|润色|想[几一]个"
)

I = pattern(r"i|i'?m|i'?ve|i'd|i'll|my|me|mine|myself", r"我(?!们)|本人|俺")  # noqa: E741
WE = pattern(r"we|we'?ve|we're|our|ours|us", r"我们|咱")
STANDING = pattern(
    r"""always|never|from now on|going forward|in (?:the )?future|by default|every time|whenever|usually|
    as a rule|in general|generally|any ?more|no longer|at all times""",
    r"以后|今后|往后|一律|统一|永远|总是|一直|一向|从来|从不|每次|默认|始终|通常|平时|一般|凡是|所有",
)
FOR_GOOD = pattern(
    r"""from now on|from here on|going forward|in (?:the )?future|as a rule|whenever you|every time you|when you|
    (?:^|(?<=you )|(?<=please ))(?:always|never)""",
    r"(?:^|[，你请])(?:以[后後]|每次)|今后|往后|从现在[起开]|一律|一向|向来|从来",
)
PROJECT = pattern(
    r"""(?:this|the|our) (?:project|repo|repository|codebase|library|package|service|app|product|team|module|client)|
    in here|monorepo""",
    r"项目|仓库|这个库|代码库|团队|我们组|产品|客户",
)
TECHNICAL = pattern(
    r"""api|apis|database|db|server|backend|frontend|deploy\w*|prod|production|staging|branch|commit|module|endpoint|
    schema|migration|cache|queue|ci|pipeline|tests?|bug|release|cluster|function|script|code|table|refactor\w*|pr""",
    r"接口|数据库|服务|后端|前端|部署|上线|线上|分支|模块|缓存|队列|测试|发版|集群|函数|脚本|代码|字段|日志|重构",
)
LIFE = pattern(
    r"""wife|husband|partner|kids?|son|daughter|mom|mum|mother|dad|father|sister|brother|family|baby|dog|cat|
    allergic|allergy|vegan|vegetarian|birthday|apartment|married|wedding|live in|moved to|born""",
    r"老婆|老公|妻子|丈夫|孩子|儿子|女儿|[我爸]妈|我爸|父母|我家|们家|家里|[猫狗]|过敏|吃素|生日|结婚|住在|搬到|搬家|老家",
)
ANSWER_STYLE = pattern(
    r"answers?|repl(?:y|ies)|respond|responses?|explanations?|call me", r"回答|回复|叫我|跟我说|解释"
)
LIKING = pattern(
    r"""prefer\w*|favou?rite|love|like|enjoy|hate|dislike|detest|despise|avoid|can't stand|fan of|rather|
    aversion|averse|not into|interested in|passionate""",
    r"喜[欢歡]|偏好|偏爱|讨厌|不爱|最爱|最烦|爱[吃喝看听用]|习惯|受不了|倾向|宁[可愿]|反感|不惯",
)
THIS_TASK = pattern(
    r"for now|this time|this once|(?:for|in) this (?:one|task|answer|reply|chat|conversation|session)",
    r"这次|這次|这回|本次|这一?轮",
)


@dataclass(frozen=True, slots=True)
class Cue:
    """A pattern, and the code of its clause in a reason. `favours` is None for a cue that is not worth mentioning."""

    pattern: re.Pattern[str]
    favours: bool | None = None
    wording: str = ""


CUES = (
    Cue(I, True, "first_person"),
    Cue(WE, True, "speaks_for_team"),
    Cue(STANDING, True, "meant_to_last"),
    Cue(LIKING, True, "liking"),
    Cue(
        pattern(
            r"""decided?|decision|chose|chosen|settled on|going with|go with|agreed|switch(?:ed|ing)? to|opted|picked|
            stick(?:ing)? with|adopt\w*|we'll use|final""",
            r"决定|采用|选[了用定型]|[敲确商]定|定[了为下]|改[用为走]|换成|还是用|就用|拍板|放弃|弃用",
        ),
        True,
        "choice",
    ),
    Cue(
        pattern(
            r"""must|mustn't|can't|cannot|not allowed|forbidden|banned|required?|requires|at most|no more than|
            ha(?:s|ve) to|deadline|budget|allergic|intolerant|limit|only""",
            r"必须|不能|不得|不许|不准|禁止|严禁|不允许|只能|最多|不超过|上限|截止|预算|过敏|务必",
        ),
        True,
        "limit",
    ),
    Cue(
        pattern(
            r"""done|finished|completed?|merged|shipped|deployed|in progress|halfway|blocked|next step|next up|so far|
            waiting (?:on|for)|remaining|left to|started""",
            r"完成|[做写改跑测]完|搞定|上线了|已经?|下一步|接下来|进度|还剩|还差|进行中|一半",
        ),
        True,
        "how_far",
    ),
    Cue(LIFE, True, "about_life"),
    Cue(PROJECT, True, "about_project"),
    Cue(re.compile(r"[?？]\s?$|[吗呢]\W?$"), False, "asks"),
    Cue(
        re.compile(rf"^(?:please |now |just )?(?:{TASK_VERBS})\b|^(?:{TASK_VERBS_ZH}|把|将)", re.IGNORECASE),
        False,
        "one_off",
    ),
    Cue(
        pattern(
            r"if|suppose|imagine|what if|maybe|might|perhaps|hypothetically|ideally|in theory|wish|not sure|wonder\w*",
            r"如果|假如|假设|要是|也许|可能|或许|万一|理想|理论上|说不定|要不要|不确定",
        ),
        False,
        "unsure",
    ),
    Cue(
        pattern(
            r"for now|right now|this time|this once|for this (?:one|task|answer|reply)|today|tonight|temporar\w+",
            r"这次|这回|暂时|临时|今天|今晚|刚才|本次|先",
        ),
        False,
        "momentary",
    ),
    Cue(
        pattern(
            r"i (?:need|want|would like|am trying|am looking)|i'm (?:trying|looking)|i'd like|should|following",
            r"我想|我要|我需要|以下|下面|一下|给定",
        ),
        False,
        "task",
    ),
    Cue(
        pattern(
            r"errors?|fail\w*|crash\w*|broken|throws?|exception|not working|doesn't work",
            r"报错|失败|异常|崩|挂了|不对",
        ),
        False,
        "fault",
    ),
    Cue(
        re.compile(r"^(?:it|that|this|these|those|they|he|she)\b|^[它他她这那]", re.IGNORECASE),
        False,
        "leans",
    ),
    Cue(
        re.compile(
            r"\b(?:lol|lmao|jk|(?:ha){2,}|just kidding)\b|/s$|哈哈|狗头|doge|开玩笑|笑死|[😂🤣🙃😜]", re.IGNORECASE
        ),
        False,
        "joke",
    ),
    Cue(
        pattern(
            r"(?:he|she|they|someone|guy|\w+) (?:says|claims|swears)|according to|apparently",
            r"听说|据说|有人说|博主|网上",
        ),
        False,
        "hearsay",
    ),
    Cue(
        pattern(
            r"(?:i|we)(?:'ve| have)?(?: just| recently| finally| also| actually| already)? "
            r"(?:\w+ed|got|went|had|bought|took|been)"
        )
    ),
    Cue(pattern(r"you|your", r"[你您]")),
    Cue(TECHNICAL),
    Cue(THIS_TASK),
    Cue(ANSWER_STYLE),
    Cue(pattern(r"yesterday|ago|last \w+|since|recently", r"昨天|前天|上周|上个?月|去年|[天周月年]前|最近")),
    Cue(pattern(r"every|each|daily|weekly|\w+days", r"每[天周月年个晚]")),
    Cue(pattern(r"not|no|\w+n't|dont", r"[不没别]")),
    Cue(re.compile(r"\d")),
    Cue(re.compile(r"(?<=[^.!?] )[A-Z][A-Za-z]|[^\x00-\x7f] ?[A-Z]")),  # a name
    Cue(re.compile(r"[_(){}=`]|\w\.[a-z]{1,4}\b")),  # code
    Cue(re.compile(r"[:：]\s?$")),
)


@functools.lru_cache(maxsize=1024)  # asked once for the score and again for the reason
def find_cues(text: str) -> tuple[bool, ...]:
    """Whether the text shows each of `CUES`."""
    text = text.replace("’", "'")
    return tuple(cue.pattern.search(text) is not None for cue in CUES)


def wordings(text: str) -> tuple[list[str], list[str]]:
    """What a reason can say for keeping a statement, and against. The more telling cues come first."""
    shown = [cue for cue, present in zip(CUES, find_cues(text), strict=True) if present]
    pros = [cue.wording for cue in sorted(shown, key=lambda cue: cue.pattern in (I, WE)) if cue.favours]
    return pros, [cue.wording for cue in shown if cue.favours is False]
