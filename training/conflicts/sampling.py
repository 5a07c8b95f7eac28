"""From the labelled groups to training pairs that look like what a real store compares."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from memtether.capture.retraining import load_examples
from memtether.conflicts.meaning import Meaning
from memtether.conflicts.network import RELATIONS
from memtether.conflicts.reading import read
from training.conflicts.pairs import Group, load_groups

_CHATTY_SHARE, _LOWER_CASE_SHARE = 0.2, 0.06
_DRAWN = {"coexists": 1, "same": 1.6, "replaces": 2, None: 0.3}  # None is for strangers, which are easy
_ROUND = 30_000
_POOL = 150  # statements in one imagined store
_NEIGHBOURS = 3
_MAYBE_RELATED = 0.55  # strangers closer than this may really conflict, so they get no label
_ENGLISH_CHATTER = """{}, which suits me fine|{}, and honestly it's been great|Quick update: {}|By the way, {}|FYI {}
|{}, so plan around that|{} because it was simpler|{}, long story|Heads up, {}|{}, as agreed on the call|Oh, and {}
|{}, in case that matters|{} and everyone seems happy with it|For the record, {}|{}, mostly for cost reasons"""
_CHINESE_CHATTER = """{}，感觉挺好的|对了，{}|同步一下，{}|{}，你记一下|{}，这样省事
|顺便说一句，{}|{}，大家都没意见|{}，主要是图方便
|跟你说一声，{}|{}，安排的时候注意|{}，原因说来话长|{}，会上商量过的"""


@dataclass(frozen=True, slots=True)
class Example:
    old: str
    new: str
    relation: str
    weight: float
    group: int | None = None


def _chatty(text: str, chance: random.Random) -> str:
    frames = _CHINESE_CHATTER if read(text).chinese else _ENGLISH_CHATTER
    if text.split()[0] in ("The", "We", "My", "Our"):
        text = text[0].lower() + text[1:]
    return chance.choice(frames.split("|")).strip().format(text.rstrip(".。!"))


def _labelled(groups: Sequence[Group], chance: random.Random) -> Iterator[Example]:
    for number, group in enumerate(groups):
        # Pairs within a group are much alike, so a large group must not outweigh several small ones.
        pairs = list(group.pairs())
        weight = 0.4 if group.life else min(4 / len(pairs) ** 0.5, 1.5)
        for old, new, relation in pairs:
            translated = read(old).chinese != read(new).chinese
            example = Example(old, new, relation, weight * (0.5 if translated else 1.5), number)
            yield example
            if relation != "same" and not group.life and chance.random() < _CHATTY_SHARE:
                yield replace(example, new=_chatty(new, chance))
            elif group.life and chance.random() < _CHATTY_SHARE:
                yield replace(example, new=f"{new}, {chance.choice(group.life)}")


def _strangers(groups: Sequence[Group], meaning: Meaning, chance: random.Random) -> Iterator[Example]:
    """Each statement against its nearest in a store of unrelated ones, which is what most comparisons are."""
    sources = {example.text: -place for place, example in enumerate(load_examples(), 1) if example.label != "none"}
    sources |= {text: number for number, group in enumerate(groups) for text in group.same[:2] + group.replacing}
    texts = list(sources)
    chance.shuffle(texts)
    for start in range(0, len(texts), _POOL):
        pool = texts[start : start + _POOL]
        vectors = meaning.sentences(pool)
        for new, closeness in zip(pool, vectors @ vectors.T, strict=True):
            others = [at for at in np.argsort(-closeness)[:10] if sources[pool[at]] != sources[new]]
            for at in [at for at in others if closeness[at] < _MAYBE_RELATED][:_NEIGHBOURS]:
                yield Example(pool[at], new, "coexists", 0.5)


def draw(examples: Sequence[Example], count: int) -> list[tuple[str, str, int]]:
    """Pairs and their classes for the pair reader, drawn by weight. None comes twice within a round."""
    chance = np.random.default_rng(0)
    weights = np.array([each.weight * _DRAWN[each.relation if each.group is not None else None] for each in examples])
    size = min(_ROUND, len(examples))
    rounds = [chance.choice(len(examples), size, False, weights / weights.sum()) for _ in range(0, count, size)]

    def typed(text: str) -> str:
        return text.lower() if chance.random() < _LOWER_CASE_SHARE else text

    drawn = (examples[at] for picks in rounds for at in chance.permutation(picks))
    return [(typed(each.old), typed(each.new), RELATIONS.index(each.relation)) for each in drawn][:count]


def make_examples(meaning: Meaning) -> list[Example]:
    groups, chance = load_groups(), random.Random(0)
    return [*_labelled(groups, chance), *_strangers(groups, meaning, chance)]
