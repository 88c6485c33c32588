"""What a statement is about, as far as its wording settles it.

A slot is something that a person has one of, such as a home. A wrong slot would retire a true fact, so
whatever is in doubt gets none.
"""

import re
from dataclasses import dataclass

from memory.statements.words import any_of, plain

_AM = r"(?:i am|i'm|im) (?:now |currently |actually |still )?"
_I = r"(?:i|we)(?: have|'ve)? (?:now |currently |actually |still |just |recently |finally )*"
_JOBS = any_of(
    """accountant actor actress admin administrator adviser advisor agent analyst architect artist assistant
    attorney auditor baker banker barber barista barrister bartender bookkeeper builder butcher carer
    carpenter cashier ceo cfo chef chemist cleaner clerk coach consultant contractor cook copywriter
    counsellor counselor courier cto dentist designer detective dev developer dietitian director doctor
    driver economist editor electrician engineer farmer firefighter florist founder freelancer gardener gp
    hairdresser illustrator instructor interpreter journalist judge lawyer lecturer librarian manager
    marketer mechanic midwife musician nanny nurse officer optician optometrist paralegal paramedic
    pharmacist photographer physician physicist physio pilot planner plumber producer professor programmer
    realtor receptionist recruiter researcher scientist secretary soldier solicitor student surgeon surveyor
    teacher technician trainer translator tutor vet veterinarian waiter waitress welder worker writer
    [a-z]+ologist [a-z]*therapist"""
)
_NO_JOB = any_of(
    """bad terrible good great slow fast nervous keen awful poor amateur hobby home hard former ex aspiring
    of a an the to with for like"""
)
_JOB = rf"(?:(?!{_NO_JOB})[\w-]+ ){{0,3}}{_JOBS}(?!')"
# One can move to these, or live in them, without changing one's address.
_NO_PLACE = any_of(
    """a an the my our your his her their this that another it fear hope denial constant pain terror linux
    mac macos windows ubuntu debian arch fedora nixos android ios iphone vim neovim emacs vs vscode python
    rust go java kotlin swift typescript javascript react vue svelte angular django rails node postgres
    postgresql mysql sqlite mongodb docker kubernetes aws azure gcp github gitlab git slack teams notion
    obsidian jira figma excel outlook gmail firefox chrome google microsoft apple amazon meta marketing
    sales management engineering finance hr product nights night part full remote decaf plan step version
    using working"""
)
_PLACE = rf"(?:the (?=uk|us|united|netherlands|philippines|czech|bay)|(?!{_NO_PLACE}))[^\W\d]"
_DWELLING = rf"an? (?:[\w-]+ ){{0,3}}{any_of('flat apartment house village town city suburb farm cottage')}"
_ATTRIBUTES = any_of("name number address email birthday code password pin size type plate handle username")
_PEOPLE = ("manager", "boss", "dentist", "doctor")

_IDENTITY = {
    "name": r"my (?:first |full |real )?name(?: is|'s) "
    r"|(?:you can |please |just )?call me (?!(?:back|at|on|when|if|an?|crazy|later|tomorrow)\b)"
    r"|i go by (?!bus|car|train|bike)|i(?: am|'m) called |me llamo |mi nombre es "
    r"|je m'appelle |ich hei(?:ß|ss)e |mein name ist |mi chiamo "
    r"|(?:o )?meu nome é |chamo-me |ik heet |меня зовут |我叫",
    "home": rf"(?:{_I}(?:live|reside) (?:in|near)|(?:{_AM}|we're )(?:living|based) in"
    rf"|{_I}(?:moved|relocated)(?: back| house)?(?: from [\w ]+?)? to|i(?: have|'ve) been living in)"
    rf" (?:{_DWELLING} (?:in|near|outside) )?{_PLACE}"
    r"|(?:yo |eu )?(?:vivo|moro) (?:en|em|no|na|a|in) |me (?:mudé|he mudado) a |mudei-me para |j'habite "
    r"|j'ai déménagé à |ich (?:wohne|lebe) (?:jetzt )?in |ich bin nach \w+ gezogen|abito a |ik woon in "
    r"|я живу в |我(?:现在)?住在|我搬到",
    "job": rf"{_I}(?:work|started working|started a (?:new )?job|got a (?:new )?job) as |{_AM}working as "
    rf"|{_AM}an? {_JOB}|my (?:job|job title|role|profession|occupation) is (?:now )?(?:an? )?{_JOB}"
    rf"|{_AM}(?:retired|unemployed)\b|{_I}retired\b|(?:yo |eu )?traba(?:j|lh)o como |je travaille comme "
    r"|ich arbeite als |lavoro come |ik werk als ",
    "employer": rf"(?:{_I}(?:work|started working|started a (?:new )?job|got a (?:new )?job)|{_AM}working)"
    r" (?:at|for) (?!night|home|\d|hours|weekends|about|the weekend|the moment|a (?:while|few|standing))",
    "time zone": rf"my time ?zone is |{_AM}(?:in|on) (?:the )?[\w/+ -]{{1,30}} time ?zone",
    "age": rf"{_AM}\d\d(?: years old\b|$)|{_I}turned \d\d\b",
    "pronouns": r"my pronouns are |i use \w+/\w+ pronouns",
}
_PATTERNS = {slot: re.compile(pattern) for slot, pattern in _IDENTITY.items()}
_ATTRIBUTE = re.compile(
    rf"my (?:new |current )?(favou?rite (?:\w+ )?\w+|(?!code )(?:[\w'-]+ ){{0,3}}{_ATTRIBUTES}"
    rf"|{'|'.join(_PEOPLE)})"
    r" (?:is|are|has changed to|changed to) (?!(?:not|wrong|missing|broken|failing|too|on (?!the \d|\d))\b)"
)
# Someone who writes "I" would write a place's name with a capital too.
_NO_NAME = re.compile(r"\bI\b.* moved (?:back )?to (?!an? |the [A-Z])[a-z]")
_INTRODUCTION = re.compile(r"I(?:['’]m| am) ([A-Z][a-z]+(?: [A-Z][a-z]+)?)\.?")
# "I'm Ana" gives a name, and "I'm Danish" does not.
_ADJECTIVE = re.compile(
    r"(?:an|sh|ch|ese|ic|i|st|ed|ing)\b|"
    + any_of(
        """greek swiss muslim hindu sikh mormon black white latin[oa] filipin[oa] deaf blind gay not so very
        back here done sorry fine good ready new sure ok okay happy hungry"""
    )
)
_NAMING = re.compile(r"(?:is|changed to) (?:now )?(?:Dr\.? )?[A-Z]")
_PREFERENCE = re.compile(
    r"\b(?:answers?|repl(?:y|ies)|respon(?:d|ses?)|explanations?|explain|bullet|emojis?|tone|metric|imperial"
    r"|celsius|fahrenheit|spelling|concise|jargon|formal|informal)\b"
)
_WISH = re.compile(r"\b(?:prefer|like|want|hate|rather|always|never|from now on|in future|going forward)\b")
_FRONTED = re.compile(
    r"^(?:(?:now|nowadays|these days|currently|actually|(?:on|in) [\w -]*?\d{4}(?:-\d\d)*),? )+"
)
# The statement is about another time, or about one of several.
_QUALIFIED = re.compile(r"\b(?:when i was|as a (?:child|kid)|for (?:a|the) (?:summer|week|month)|also|too)\b")
_ENDED = re.compile(
    r"\bno longer\b|\b(?:don't|do not|not)\b.*\bany ?more\b"
    r"|\bi(?: have|'ve)? (?:quit|stopped|sold|gave up|given up)\b"
)
_FILLER = re.compile(
    any_of(
        """i im m ve am is are a an the my our we no not longer don t do any more anymore have has had quit
        stopped sold gave given up to in at on for of and now it that been be with"""
    )
)


@dataclass(frozen=True)
class Topic:
    kind: str = "fact"
    slot: str | None = None


def topic_of(text: str) -> Topic:
    said = _FRONTED.sub("", plain(text))
    if not _QUALIFIED.search(said) and not _ENDED.search(said) and not _NO_NAME.search(text):
        if (named := _INTRODUCTION.fullmatch(text)) and not _ADJECTIVE.search(named[1].lower()):
            return Topic("identity", "name")
        for slot, pattern in _PATTERNS.items():
            if pattern.match(said):
                return Topic("identity", slot)
        # "My boss is Ana" names the one; "my boss is away" does not.
        if (found := _ATTRIBUTE.match(said)) and (found[1] not in _PEOPLE or _NAMING.search(text)):
            return Topic("fact", found[1].replace("favorite", "favourite").replace("color", "colour"))
    return Topic("preference" if _PREFERENCE.search(said) and _WISH.search(said) else "fact")


def replaces(new: str, old: str) -> bool:
    """Whether a statement repeats an earlier one, or says that it has ended ("I no longer eat fish")."""
    new, old = plain(new), plain(old)
    if new == old:
        return True
    if bool(_ENDED.search(new)) == bool(_ENDED.search(old)) or not (words := stems(new)):
        return False
    if not _ENDED.search(new):
        return words == stems(old)
    # "I sold my car" ends "I have a red car", and says nothing of "My car insurance is with Aviva".
    return old.startswith(("i ", "i'", "we ")) and words <= stems(old)


def stems(text: str) -> set[str]:
    """The words that carry a statement's meaning, without their English endings or its dates."""
    undated = re.sub(r"(?:the week(?:end)? of )?\d{4}-\d\d-\d\d", "", text.casefold())
    words = (word for word in re.findall(r"\w+", undated) if not _FILLER.fullmatch(word))
    return {re.sub(r"(?<=\w{3})(?:ing|ed|es|s|e)$", "", word) for word in words}
