"""Which of a message's words its author says as themselves, and not as code, a quotation or pasted text.

Taking someone else's words for the user's makes a false fact, so whatever is in doubt is left out.
"""

import re
from dataclasses import dataclass

from memory.statements.words import any_of

# Stands for each character that is not the user's own.
BLANK = "\ufffc"
# A longer message is mostly pasted, so only a short opening paragraph counts.
LONGEST_TYPED = 2500
LONGEST_OPENING = 500

_QUOTED = re.compile(
    r"```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|\"\"\".*?(?:\"\"\"|\Z)|`[^`\n]*`|<(\w+)>.*?</\1>"
    r"|(?<![\w\"])\"[^\"]*(?:\"|\Z)|“[^”]*(?:”|\Z)|„[^“”]*[“”]|«[^»]*»|「[^」]*」"
    r"|(?<!\w)['‘](?:[^'’\n]|(?<=\w)['’](?=\w))+['’](?!\w)|^(?: *>| {4}|\t)[^\n]*",
    re.S | re.M,
)
_SENTENCE = re.compile(
    r"\S.*?(?:(?<!\bDr)(?<!\bMr)(?<!\bMs)(?<!\bMrs)(?<!\bSt)(?<!\b\w\.\w)[.!?]+(?=\s)|[。！？]+|$)", re.M
)
_GREETING = any_of(
    "hi hello hey dear good_morning hola querid[oa] olá bonjour cher chère hallo liebe[r]? ciao"
)
_LETTER = re.compile(
    rf"^ *(?:(?:from|to|subject|sent|cc):|-{{3,}}|on .{{5,80}} wrote:|{_GREETING}(?! (?:there|greppa))"
    r"(?: [\w.'-]+){1,3} *[,:] *$)|^ *dear \w",
    re.I | re.M,
)
_SIGNATURE = re.compile(
    r"\b(?:regards|sincerely|faithfully|best wishes|saludos|cordialement|grüße)\b[,.]?\s+\w"
    r"|^ *(?:best|cheers|thanks|many thanks|yours|love), *\n\s*\w|sent from my \w",
    re.I | re.M,
)
# After these labels the user goes on speaking. After any other, someone else may be.
_OWN_LABEL = re.compile(
    any_of(
        """remember forget background context about_me about_myself fyi btw ps update news correction
        reminder agenda list recuerda merke retiens"""
    )
    + r"(?! from)[\w ']{0,20}$|记住$",
    re.I,
)
_COLON = re.compile(r":(?=\s|$)|：")
_EDITING = any_of(
    """extract convert translate proofread rewrite rephrase paraphrase reword summari[sz]e edit correct fix
    improve polish shorten classify critique grade analy[sz]e review check reply_to respond_to continue
    traduce traduz traduis übersetze"""
)
_WRITING = any_of(
    """text texts email e-mail mail message letter note review post tweet comment bio profile cv resume
    essay story poem lyrics song script speech monologue dialogue transcript paragraph sentence sentences
    passage excerpt quote draft article ad advert listing grammar spelling"""
)
_HANDING_OVER = re.compile(
    rf"{_EDITING}.{{0,40}}(?:{_WRITING}|\b(?:this|these|following|below)\b)|^\W*(?:please )?translate\b"
    rf"|{any_of('here.s here_is here_are below_is this these following got_an? received_an?')}"
    rf" (?:\w+ ){{0,2}}{_WRITING}"
    r"|\bhow (?:do|would) (?:you|i) (?:say|write|spell)\b|\b(?:wrote|writes|reads|as follows)\W*$|翻译"
)
_POINTING_BACK = re.compile(
    rf"{_EDITING} (?:that|this|it)(?:\W*$| (?:in|into|to|for me)\b)|\b(?:the|text) above\b"
    rf"|\b(?:this|that) (?:\w+ )?{_WRITING}|\bwho (?:wrote|said|sent)\b"
    r"|\bhow many (?:\w+ ){0,4}(?:left|remain)"
    r"|\bis (?:this|that|it) (?:\w+ )?(?:correct|grammatical|formal|rude|polite|spam|a scam|fake)\b"
)
_ROLE_PLAY = re.compile(
    any_of(
        """pretend pretending role-?play role_play roleplaying act_as in_character my_character fictional
        let's_play d&d campaign you_are_(?:a|an|my) you're_(?:a|an|my)"""
    )
)
_SUPPOSING = re.compile(
    any_of(
        """imagine suppose supposing assume assuming hypothetical hypothetically let's_say lets_say what_if
        for_example for_instance scenario in_my_dream i_dreamt i_dreamed riddle imagina supongamos imaginons
        supposons angenommen stell_dir_vor"""
    )
    + "|^say (?:i|we|that)\\b|假设|假如"
)
_ANNOUNCING = re.compile(
    rf"\bpaste\b|\btranslate (?:every|what|all|some)|{_EDITING} [\w ]{{0,30}}{_WRITING}[\w ]*\W*$"
)
_RETRACTING = re.compile(any_of("just_kidding just_joking jk only_joking not_really i_lied"))


@dataclass(frozen=True)
class Sentence:
    start: int
    # As typed.
    text: str
    # Of the same length, in lower case, with BLANK for what is not the user's own.
    own: str


def own_sentences(message: str) -> list[Sentence]:
    """The sentences up to where the message hands over to other words, or to make-believe."""
    if len(message) > LONGEST_TYPED:
        opening = message[: LONGEST_OPENING + 1].partition("\n")[0]
        message = opening if len(opening) <= LONGEST_OPENING else ""
    masked = _QUOTED.sub(lambda found: BLANK * len(found[0]), message)
    if letter := _LETTER.search(masked):
        masked = masked[: letter.start()]
    elif _SIGNATURE.search(masked):
        masked = masked[: colon.end() if (colon := _COLON.search(masked)) else 0]
    sentences: list[Sentence] = []
    for found in _SENTENCE.finditer(masked):
        own = "".join(letter.lower()[0] for letter in found[0].rstrip()).replace("’", "'")
        text = message[found.start() : found.start() + len(own)]
        end = _handover(own)
        followed = bool(message[found.end() :].strip())
        if _RETRACTING.search(own) or (_POINTING_BACK.search(own) and not (followed and end is not None)):
            sentences = []
        if end is not None:
            return [*sentences, Sentence(found.start(), text, own[:end].ljust(len(own), BLANK))]
        sentences.append(Sentence(found.start(), text, own))
    return sentences


def starts_role_play(message: str) -> bool:
    """Whether "I" may be a character for the rest of the conversation."""
    return bool(_ROLE_PLAY.search(message[:LONGEST_TYPED].lower().replace("’", "'")))


def announces_other_words(message: str) -> bool:
    """Whether the next message is likely to be pasted, as after "Can you proofread my essay?"."""
    said = message.lower().strip()
    return len(said) < 200 and bool(_ANNOUNCING.search(said))


def _handover(own: str) -> int | None:
    """Where in a sentence the user stops speaking as themselves."""
    ends = [found.start() for pattern in (_ROLE_PLAY, _SUPPOSING) if (found := pattern.search(own))]
    ends += [found.end() for found in _COLON.finditer(own) if not _OWN_LABEL.search(own[: found.start()])]
    if found := _HANDING_OVER.search(own):
        ends.append(found.start())
    return min(ends, default=None)
