"""What an answer would choose from a reply, if it accepts at all. Whether it does is for the judge."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from memtether.proposals import answers, guesses, markdown, offers
from memtether.proposals.markdown import Line, asks, is_question, sentences, terms
from memtether.proposals.options import NAMED, SIGN, Menu, Option, find_menus, place, with_options_apart
from memtether.text import HAN

Manner = Literal["label", "name", "assent", "own_words", "remember"]

_LONGEST_REPLY = 12_000  # of a longer one, the end is read
_ASKED_READ = 600
_SPELLED_OUT = 7  # words that a proposal needs to stand alone
_PICKING_WORD_LIST = """
yes yeah yep sure lets please going prefer rather pick choose one option then fine better best great stick keep think
agree agreed sense idea call plan recommendation suggestion proposal lgtm yup alright absolutely thanks definitely
actually enough seems hmm perfect exactly nice cool love 建议 推荐 说 听 办 是的 很好 不错 完美 没错 问题 没问题
嗯 好 好的 用 选 選 选择 那就 先 叫 就是 还是 来 更好 比较 对
"""
PICKING_WORDS = offers.EMPTY_WORDS | terms(_PICKING_WORD_LIST)
_OFFERS_TO_ACT = re.compile(r"\bme to\b|\b(?:shall|should) I\b|要我", re.IGNORECASE)
_MENTION = re.compile(rf"(?i:{NAMED}({SIGN}))|(?<![\w`])(?<!^)([A-D])(?![\w'’])|(?<=[一-鿿])([A-D])(?![A-Za-z])")
_FAVOURED = re.compile(
    r" ?[(（](?:my )?(?:recommended|preferred|pick|lean|best|推[荐薦]|最佳|首[选選])[^)）]{0,20}[)）]", re.I
)
_POINTING = re.compile(r"th(?:at|is|ese|ose)|就?[这這按照]|就是", re.IGNORECASE)
_SETTING_ASIDE = re.compile(r"\b(?:over|than|instead|not?|but|since|because|unless)\b|而不是|不[要用]|因[为為]|[;；]")
_DEFINITION = re.compile(
    r"\A\W+(?:prisma|graphql|proto\w*|dbml|mermaid|json|ya?ml|toml)\b|[├└]─|(?i:\b(?:create|alter) (?:table|type))\b"
    r"|^\s*+(?:export |pub )?(?:interface|type|struct|enum|model|message|table) \w|^\s*+(?:GET|POST|PUT) +/"
    r"|^class \w+\((?:\w+\.)?(?:Base|Model|TypedDict|SQLModel)|^\w+ ?\(\s*+id\b",
    re.MULTILINE,
)
_WEIGHING = re.compile(r"(?:pros?|cons?|downsides?|trade-?offs?|[优優缺][点點])\W{0,2}(?:[:：]|$)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Choice:
    manner: Manner
    answer: str
    lines: tuple[Line, ...]  # what is chosen
    leads: tuple[str, ...]  # what the reply says it is about, nearest first
    rivals: tuple[frozenset[str], ...] = ()  # the words that name each rejected option
    offer: str = ""
    traits: tuple[str, ...] = ()
    background: tuple[Line, ...] = ()  # what the reply says of the request, if `lines` say little alone

    @property
    def only_noted(self) -> bool:
        """Whether it was to be remembered, with nothing to choose between."""
        return self.manner == "remember" and not self.rivals


def find_choices(reply: str, answer: str, asked: str) -> list[Choice]:
    """One choice for each question answered."""
    lines = with_options_apart(markdown.parse(reply[-_LONGEST_REPLY:]))
    if (parts := answers.numbered_parts(answer)) and (answered := _answered(lines, parts)):
        return answered
    before = answers.before_remember(answer)
    if before is None:
        choice = _checked(lines, answer, None if parts else _chosen(lines, answer))
        choice = choice and _filled_out(lines, asked, choice)
    else:
        choice = _remembered(lines, answer, before)
    return [choice] if choice and choice.lines else []


def own_terms(answer: str) -> frozenset[str]:
    """What an answer's opening says besides yes, or which option."""
    said = terms(re.sub(f"{NAMED}(?:{SIGN})", " ", answers.opening(answer), flags=re.IGNORECASE))
    return frozenset(term for term in said - PICKING_WORDS if len(term) > 1)


def only_accepts(words: str, decision: str = "") -> bool:
    """Whether some words of the user's say nothing but yes, or which option, and what the decision says."""
    return words == answers.opening(words) and not own_terms(words) - terms(decision)


def shows_a_design(reply: str) -> bool:
    """Whether a reply's code may be what the user goes on to accept: it defines something, or is put forward."""
    lines = markdown.parse(reply[-_LONGEST_REPLY:])
    if any(line.kind == "code" and _DEFINITION.search(line.text) for line in lines):
        return True
    offer = offers.closing_offer(lines)
    return bool(offer and not offers.is_chore(offer)) or any(menu.named for menu in find_menus(lines))


def _checked(lines: Sequence[Line], answer: str, choice: Choice | None) -> Choice | None:
    """The choice that the layout gives, or a guess if there is none or the answer's words are of another passage."""
    only_remarks = answers.names_a_label(answer) and not answers.praises(answer)
    if (choice and choice.manner != "assent") or not answers.agrees(answer) or only_remarks:
        return choice
    offer, meant = offers.closing_offer(lines), own_terms(answer) - terms(answers.amendment(answer))
    guess = guesses.likeliest_passage(lines, meant)
    if not guess or not answers.choosing_clauses(answer) or answers.refuses(answers.clauses(answer)[0]):
        return choice
    start, passage = guess
    echoed = meant & terms(markdown.render(passage))
    if choice and (len(echoed) < 2 or meant & terms(markdown.render(choice.lines))):
        return choice
    is_open = offer and not offers.is_chore(offer) and not any(menu.named for menu in find_menus(lines))
    if not (is_open or len(echoed) >= 2 or (echoed and answers.adopts(answer))):
        return None
    traits = ("guessed", "echoed" if echoed else "latest")
    return Choice("assent", answer, passage, _leads(lines, start, only_headings=True), offer=offer, traits=traits)


def _filled_out(lines: Sequence[Line], asked: str, choice: Choice) -> Choice:
    """A reply often closes with a remark on its proposal, which it has set out where it takes up the request."""
    text = markdown.render(choice.lines)
    is_remark = {"shown", "latest"} & set(choice.traits) or len(terms(text)) < _SPELLED_OUT
    if choice.manner != "assent" or choice.rivals or not is_remark or _DEFINITION.search(text):
        return choice
    about = terms(f"{asked[:_ASKED_READ]} {choice.offer}") - PICKING_WORDS
    others = [line for line in lines if line not in choice.lines and line.text not in text]
    _, passage = guesses.likeliest_passage(others, about) or (0, ())
    is_about_it = len(about & terms(markdown.render(passage))) > 1
    return replace(choice, background=passage) if is_about_it else choice


def _chosen(lines: Sequence[Line], answer: str) -> Choice | None:
    menus = find_menus(lines)
    said = answers.choosing_clauses(answer)
    pointed = [found for found in map(answers.pointers, said) if found]
    if pointed:
        return _labelled(lines, menus, answer, [found[0] for found in pointed if len(found) == 1])
    exclusive = [menu for menu in menus if menu.exclusive]
    for menu in menus:
        if (menu.exclusive or len(answer) < 30) and (option := _named(menu, said)):
            return _pick("name", answer, lines, menu, option)
    if not said or answers.refuses(answers.clauses(answer)[0]):
        return None
    return _assented(lines, exclusive, answer)


def _labelled(lines: Sequence[Line], menus: Sequence[Menu], answer: str, found: list[answers.Pointer]) -> Choice | None:
    """An option that is only praised ("B looks cleaner") is a guess, and gives way to one that is taken."""
    for pointer in sorted(found, key=lambda each: bool(terms(each.remark) - PICKING_WORDS))[:1]:
        for menu in menus:
            if option := _pointed_at(menu, pointer):
                choice = _pick("label", answer, lines, menu, option)
                is_remark = terms(pointer.remark) - PICKING_WORDS - terms(option.head)
                if is_remark and not answers.praises(pointer.remark):
                    return None
                return replace(choice, traits=(*choice.traits, "guessed")) if is_remark else choice
    return None


def _assented(lines: Sequence[Line], menus: Sequence[Menu], answer: str) -> Choice | None:
    offer = offers.closing_offer(lines)
    if offers.is_chore(offer) and not answers.adopts(answer):
        return None
    for menu in menus:
        if option := _favoured(menu, lines):
            return _pick("assent", answer, lines, menu, option)
    proposal = offers.find_proposal(lines)
    # "Yes" does not say which of several.
    several = [menu for menu in menus if not menu.inline]
    if not proposal or any(menu.named or menu.end >= proposal.start for menu in several):
        return None
    if not (offer or proposal.found == "recommended" or answers.adopts(answer)):
        return None
    if menus and not several:
        return _first_offered(lines, menus[0], answer) if _OFFERS_TO_ACT.search(offer) else None
    traits = (proposal.found,)
    leads = _leads(lines, proposal.start, only_headings=True)
    return Choice("assent", answer, proposal.lines, leads, offer=offer, traits=traits)


def _first_offered(lines: Sequence[Line], menu: Menu, answer: str) -> Choice:
    """A yes to "Want me to do X, or leave it?" probably means X."""
    choice = _pick("assent", answer, lines, menu, menu.options[0])
    before = [*lines[: menu.start], *offers.statements([lines[menu.start]])]
    proposal = offers.find_proposal([*before, Line("prose", f"{menu.options[0].head}?")])
    return replace(choice, lines=proposal.lines if proposal else choice.lines, traits=("guessed",))


def _remembered(lines: Sequence[Line], answer: str, before: Sequence[str]) -> Choice | None:
    """The option meant, or else what the reply states, from its first table or code if it has any."""
    picked = _chosen(lines, answer)
    own_words = any(terms(clause) - PICKING_WORDS and not _POINTING.match(clause) for clause in before)
    is_sure = picked and picked.rivals and "guessed" not in picked.traits
    if picked and is_sure and not (own_words and picked.manner == "assent"):
        return replace(picked, manner="remember")
    if own_words or any(menu.named for menu in find_menus(lines)):
        return None  # "I use tabs, remember that" is the user's own statement
    stated = offers.statements(lines)
    shown = next((position for position, line in enumerate(stated) if line.verbatim), 0)
    return Choice("remember", answer, tuple(stated[max(shown - 1, 0) :]), ())


def _answered(lines: Sequence[Line], parts: dict[int, str]) -> list[Choice]:
    lists = [menu for menu in find_menus(lines) if _asks(menu)]
    if not lists:
        return []
    questions = max(lists, key=lambda menu: (bool(menu.at(max(parts))), menu.start))
    found = (_answer_to(question, part) for number, part in parts.items() if (question := questions.at(number)))
    return [replace(choice, traits=(*choice.traits, "numbered")) for choice in found if choice and choice.lines]


def _asks(menu: Menu) -> bool:
    asking = [option for option in menu.options if any(map(asks, option.lines))]
    return menu.options[0].sign.isdigit() and 2 * len(asking) >= len(menu.options)


def _answer_to(question: Option, part: str) -> Choice | None:
    if not answers.clauses(part) or not question.lines or is_question(answers.opening(part)):
        return None
    lines = [replace(line, depth=0) if line.depth == question.lines[0].depth else line for line in question.lines]
    asked = [each for line in lines for each in sentences(line.text) if is_question(each)]
    choice = _chosen(lines, part)
    only_agrees = not terms(part) - terms(answers.amendment(part)) - PICKING_WORDS
    if choice and (choice.manner != "assent" or (only_agrees and choice.traits not in [("offered",), ("shown",)])):
        return replace(choice, leads=(question.name, *choice.leads))
    if answers.pointers(part):
        return None
    rivals = [menu.own_words(option) for menu in find_menus(lines) for option in menu.options]
    return Choice("own_words", part, (Line("prose", part),), (*asked[:1], question.name), tuple(rivals))


def _pointed_at(menu: Menu, pointer: answers.Pointer) -> Option | None:
    option = menu.at(pointer.place)
    is_letter = pointer.sign.isascii() and pointer.sign.isalpha()
    if option and is_letter and option.sign != pointer.sign and not (menu.exclusive and not menu.inline):
        return None
    return option


def _named(menu: Menu, said: Sequence[str]) -> Option | None:
    """The one option whose name makes up most of a clause."""
    for clause in said:
        for option in menu.options:
            if option.name and HAN.match(option.name):
                clause = clause.replace(option.name, f" {option.name} ")  # so that both are cut into the same words
        meant = terms(clause) - PICKING_WORDS
        named = [option for option in menu.options if meant & menu.own_words(option)]
        if len(named) == 1 and 2 * len(meant & terms(named[0].head)) > len(meant):
            return named[0]
    return None


def _favoured(menu: Menu, lines: Sequence[Line]) -> Option | None:
    """The one option that the reply recommends or offers to carry out."""
    around = [*lines[max(menu.start - 1, 0) : menu.start + menu.inline], *lines[menu.end :]]
    said = [each for line in around if not line.verbatim for each in sentences(line.text)]
    offered = [each for each in said if is_question(each) and not menu.inline]
    advised = [each[found.start() :] for each in said if (found := offers.RECOMMENDING.search(each))]
    for sentence in [*offered, *(_SETTING_ASIDE.split(each)[0] for each in reversed(advised))]:
        meant = _mentioned(menu, sentence) or _mentioned(menu, sentence, by_name=True)
        if len(meant) == 1:
            return meant[0]
    marked = [option for option in menu.options if _FAVOURED.search(option.head)]
    return marked[0] if len(marked) == 1 else None


def _mentioned(menu: Menu, sentence: str, *, by_name: bool = False) -> list[Option]:
    places = {place("".join(signs)) for signs in _MENTION.findall(sentence)}
    if not is_question(sentence):
        places |= {
            place(sign)
            for sign in re.findall(r"(?:with|recommend|is|pick|第|[荐薦选選]) ?#?([1-6一二三四])(?![\d%])", sentence)
        }
    used = terms(sentence) - PICKING_WORDS if by_name else frozenset()
    labelled = [menu.at(number) for number in places]
    return [option for option in menu.options if option in labelled or (used and used & menu.own_words(option))]


def _pick(manner: Manner, answer: str, lines: Sequence[Line], menu: Menu, option: Option) -> Choice:
    own = terms(option.head)
    rivals = tuple(menu.own_words(other) - own - PICKING_WORDS for other in menu.options if other is not option)
    shape = "inline" if menu.inline else "named" if menu.named else "exclusive" if menu.exclusive else "list"
    leads = _leads(lines, menu.start, only_headings=menu.inline)
    return Choice(
        manner, answer, _substance(menu, option, rivals), leads, rivals, offers.closing_offer(lines), (shape,)
    )


def _substance(menu: Menu, option: Option, rivals: Sequence[frozenset[str]]) -> tuple[Line, ...]:
    """An option's lines, less its pros and cons and whatever compares it with the others."""
    kept: list[Line] = []
    weighing = False
    for line in option.lines:
        weighing = (weighing and line.depth > 0 and not line.verbatim) or bool(_WEIGHING.match(line.text))
        if line.verbatim:
            kept.append(line)
        elif not weighing:
            said = sentences(_FAVOURED.sub("", line.text))
            opening = [] if kept else said[:1]
            rest = [each for each in said[len(opening) :] if not _compares(each, menu, option, rivals)]
            kept.append(replace(line, text=" ".join([*opening, *rest])))
    return tuple(line for line in kept if line.text)


def _compares(sentence: str, menu: Menu, option: Option, rivals: Sequence[frozenset[str]]) -> bool:
    return names_a_rival(sentence, rivals) or any(other is not option for other in _mentioned(menu, sentence))


def names_a_rival(text: str, rivals: Sequence[frozenset[str]]) -> bool:
    used = terms(text)
    share = 0 if re.search(r"\b(?:or|vs)\b|[还還]是", text) else 0.5
    return any(len(used & rival) > share * len(rival) for rival in rivals)


def _leads(lines: Sequence[Line], start: int, *, only_headings: bool) -> tuple[str, ...]:
    before = lines[max(start - 1, 0) : start]
    introduction = [sentences(line.text)[-1] for line in before if not line.attached and not only_headings]
    headings = [line.text for line in lines[:start] if line.kind == "heading"]
    return (*introduction, *headings[-1:])
