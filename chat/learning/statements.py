"""The clauses of a message in which its author states something about themselves.

Only these can become facts, whatever a model proposes. Each is cut from the message, so its quote is exact.
"""

import re
from dataclasses import dataclass
from itertools import pairwise

from chat.learning.own_words import BLANK, Sentence, own_sentences
from memory.statements.words import any_of

# A longer clause is a story, which the indexed turn keeps.
LONGEST = 300

_ME = any_of(
    """i im ive my we our yo soy estoy tengo vivo trabajo me_llamo me_gusta me_gustan me_mudé mi mis eu sou
    tenho moro trabalho chamo-me mudei-me meu minha o_meu a_minha je j mon ma mes ich mein meine sono ho
    abito lavoro il_mio la_mia ik mijn я меня у_меня мой моя"""
)
_FIRST_PERSON = rf"(?:{_ME}|我|私)"
ASKING = any_of(
    """what what's whats which who where when why how can could should would will do does did is are any
    please give tell show suggest recommend write help explain make find keep list pick"""
)
# "I'm a nurse and live in Porto" is two statements, and the second borrows its subject.
_BORROWING = (
    r"(?:now )?(?:(?:live|work) (?:in|at|as|for)|(?:living|based) in|working (?:at|as|for)"
    r"|(?:have|own) (?:an?|one|two|three|four)) "
)
_AND = any_of("and but so because though y e et und")
_JOINT = re.compile(
    rf"(?:[,;:] | [-–—] |,? (?={_AND} ))(?:{_AND} )?(?=(?:now |then )?{_FIRST_PERSON}|{_BORROWING})"
    rf"|(?<!now on)(?<!forward)(?<!future)(?:[,;] | [-–—] )(?:{_AND} )?(?={ASKING})"
    rf"|, so |,? {_AND} (?={ASKING} (?:you|i|me|should|do|is)\b)"
    r"|(?<!'m)(?<!\b[ai]m)(?<!['a]re)(?<!een|now|ill|not)(?<!ly) (?=(?:living|based) in )|，(?=我)"
)
_FILLER = any_of("hi hey hello well so and but also oh ok okay yes btw by_the_way fyi actually since because")
_OPENER = re.compile(rf"(?:[-*•] |no, |given that |{_FILLER},? )*")
_WHEN = r"(?:(?:now|then|today|tomorrow|yesterday|these days|(?:last|next|this|on|in) \w+),? )?"
_SUBJECT = re.compile(_WHEN + _FIRST_PERSON)
_STANDING_ORDER = re.compile(
    r"(?:please )?(?:(?:always|never) (?!mind|heard|been|seen|had|thought)\w+ |call me |you can call me )"
    r"|(?:from now on|going forward|in (?:the )?future),? \w"
)
_ROLE = re.compile(r"as (an? [\w -]{3,40}?)(?=,)")
_ASIDE = re.compile(
    any_of(
        """hi hey hello there$ well oh ok okay yes also actually fyi btw by_the_way thanks thank_you cheers
        sorry apologies great perfect nice cool good no nope yeah that_[a-z]+ not_sure quick background
        for_context just_so_you_know to_be_honest anyway if_i hola hallo bonjour olá ciao"""
    )
)
_ADVICE = re.compile(rf"(?:please )?{any_of('give suggest recommend help find show plan explain tell')}")
_ABOUT_WORDS = re.compile(
    any_of("this these following below he she they him them says? mean means author writer words? tone")
)
_UNREAL = re.compile(
    any_of(
        """if unless whether wish hope would could might i_may tempted maybe perhaps probably almost nearly
        someday one_day when_i'm when_i_am thinking_(?:about|of) considering yeah_right fuera sería ojalá
        fosse seria étais serais wenn wäre würde fossi sarei если бы"""
    )
    + r"|'d (?!rather)|^(?:si|se) |如果|要是"
)
_REPORTED = re.compile(
    any_of(
        """says? said tells? told thinks thought assumes? claims? claimed believes wrote asked heard reckons
        dijo dice disse dit sagt sagte"""
    )
    + "|说"
)
_SOMEONE = any_of(
    """sisters? brothers? mother father mum mom dad parents? sons? daughters? kids? child children wife
    husband partner girlfriend boyfriend fiancée? ex friends? mate colleagues? co-?workers? boss manager
    neighbou?rs? lead intern tenant therapist accountant landlord landlady flatmate roommate housemate
    cousins? aunt uncle niece nephew grand[a-z]+ teacher doctor dentist clients? customers? students?
    patients? herman[oa] madre padre amig[oa] espos[oa] hij[oa] irmão irmã mãe pai sœur frère mère père
    amie? schwester bruder mutter vater freund freundin frau mann sorella fratello"""
)
_ABOUT_ANOTHER = re.compile(
    rf"^(?:my|our|mis?|meu|minha|o meu|a minha|mon|ma|meine?|la mia|il mio) (?:[\w-]+ ){{0,2}}{_SOMEONE}"
    r"|^(?!.* (?:named|called) ).*\b(?:who|whose)\b|^i (?:know|met) (?:an?|some)|^我的?[姐妹哥弟妈爸朋同老]"
)
_NAMING = re.compile(
    r"(?:'s name is| is called| is named| and I) |^My \w+ is (?:Dr\.? )?[A-Z]\w+(?: [A-Z]\w+)?$"
)


@dataclass(frozen=True)
class Statement:
    # Where its quote starts in the message.
    start: int
    quote: str
    # The quote, with its subject if it had borrowed one.
    text: str


@dataclass(frozen=True)
class Clause(Statement):
    # Its text as in `Sentence.own`, and the same for all of its sentence that comes before it.
    own: str
    before: str
    asks: bool


def statements(message: str) -> list[Statement]:
    """There are endless ways to introduce someone else's words, so reading stops at any unfamiliar one."""
    found: list[Statement] = []
    for sentence in own_sentences(message):
        parts = clauses(sentence)
        for clause in parts:
            if _states(clause):
                found.append(clause)
            elif not _is_harmless(clause) and (clause is parts[0] or clause.asks):
                return found
    return found


def _is_harmless(clause: Clause) -> bool:
    """Whether an "I" that follows it is still the user."""
    own = clause.own
    if not re.search(r"\w", own) or _SUBJECT.match(own) or _ASIDE.match(own):
        return True
    return (clause.asks or bool(_ADVICE.match(own))) and not _ABOUT_WORDS.search(own)


def clauses(sentence: Sentence) -> list[Clause]:
    own = sentence.own
    edges = [(0, 0), *(joint.span() for joint in _JOINT.finditer(own)), (len(own), len(own))]
    found: list[Clause] = []
    for (_, start), (end, _) in pairwise(edges):
        start += len(opener[0]) if (opener := _OPENER.match(own, start, end)) else 0
        asks = own[start:end].endswith(("?", "？"))
        end = start + len(own[start:end].rstrip(" .,;!?。！？"))
        subject, skipped = "", 0
        if role := _ROLE.match(own, start):
            subject, skipped, end, asks = "I am ", len("as "), role.end(), False
        elif found and re.match(_BORROWING, own[start:]) and re.match(r"i\b|im\b", found[-1].own):
            subject = "I am " if re.match(r"(?:now )?(?:living|based|working)", own[start:]) else "I "
        quote, said = sentence.text[start:end], subject.lower() + own[start + skipped : end]
        found.append(
            Clause(sentence.start + start, quote, subject + quote[skipped:], said, own[:start], asks)
        )
    return found


def _states(clause: Clause) -> bool:
    own, so_far = clause.own, clause.before + clause.own
    return (
        bool(_SUBJECT.match(own) or _STANDING_ORDER.match(own))
        and not clause.asks
        and 4 <= len(own) <= LONGEST
        # A quoted name is part of the statement. Anything longer is what the statement is about.
        and own.count(BLANK) <= 30
        and not _UNREAL.search(so_far)
        and not _REPORTED.search(so_far)
        and not (_ABOUT_ANOTHER.search(own) and not _NAMING.search(clause.text))
    )
