"""The words that the comparison of a claim with its evidence treats specially. Any other word must match."""

from chat.context.words import fold, word_set


def _canonical(listed: str) -> dict[str, str]:
    """Each group of words, between commas or on a line, means its first."""
    groups = [group.split() for line in fold(listed).splitlines() for group in line.split(",")]
    return {word: group[0] for group in groups for word in group}


# The user, as the subject or object of a sentence, and as an owner.
FIRST_PERSON = word_set("i me we us myself yo je j ich eu io ik я 我")
SECOND_PERSON = word_set("you yourself usted vous du você вы ты 你 您")
OWN = word_set("my our mine mi mis mon ma mes mein meine meu minha mijn мой моя мои")
YOUR = word_set("""
    your yours tu tus ton ta tes votre vos dein deine deinem deinen deiner seu sua tuo tua jouw ваш ваша ваши
    твой твоя твои
""")

GRAMMAR = word_set("""
    a an the is are am be been being has have having do does that which who whom it its this these those there
    also too just so then both each every per as of s m re ve at in on to for by with about into while
    el la los las un una de del en es le les une est der die das ein eine ist im um o os il 的 是
""")
# After these, a word means something else: "from York" is not "to York".
DIRECTIONS = word_set("from until till since before after than")
PREPOSITIONS = DIRECTIONS | word_set("at in on to for by with about into as of")
PAST = word_set("was were had did")
PRESENT = word_set("is are am m re has have")

# Words that change nothing that is claimed.
LIGHT = word_set("""
    called named name located currently now still actually really indeed yes finally already old
    keep keeps should appointment
""")
NEGATIONS = word_set("""
    not no never none nobody nothing neither nor without except nunca ni sin ne pas jamais sans nicht kein
    keine keinen nie ohne não sem non niet geen inte не нет никогда без 不 没 未 无 非
""")
# What is hedged, wished or over is not stated as a fact. These reach to the end of their sentence.
CONDITIONS = word_set("if unless whether suppose imagine pretend si wenn если")
HEDGES = CONDITIONS | word_set("""
    might maybe perhaps possibly probably could would wish hope will formerly previously once ago anymore
    cancelled canceled postponed false wrong untrue allegedly supposedly
""")
JOINTS = word_set("and but or because though although whereas however y pero et mais und aber и но")

SYNONYMS = _canonical("""
    like love enjoy, buy purchase, bought purchased, start begin, started began, mother mum mom, father dad
    favourite favorite, neighbour neighbor, colour color, flat apartment, bike bicycle
    eur euro euros €, usd dollar dollars $, gbp pound pounds £, % percent, minute minutes min, hour hours
    km kilometres kilometers, kg kilos kilograms, g grams
""")

NUMBERS = _canonical("""
    0 zero, 1 one first, 2 two second, 3 three third, 4 four fourth, 5 five fifth, 6 six sixth
    7 seven seventh, 8 eight eighth, 9 nine ninth, 10 ten tenth, 11 eleven, 12 twelve, 13 thirteen
    14 fourteen, 15 fifteen, 16 sixteen, 17 seventeen, 18 eighteen, 19 nineteen, 20 twenty, 30 thirty
    40 forty, 50 fifty, 60 sixty, 70 seventy, 80 eighty, 90 ninety, 100 hundred
    1000 thousand, 1000000 million
""")
DATES = _canonical("""
    january jan enero janvier januar, february feb febrero février februar, march marzo mars märz
    april apr abril avril, may mayo mai, june jun junio juin juni, july jul julio juillet juli
    august aug agosto août, september sep sept septiembre septembre, october oct octubre octobre oktober
    november nov noviembre novembre, december dec diciembre décembre dezember
    monday mondays lunes lundi montag, tuesday tuesdays tue martes mardi dienstag
    wednesday wednesdays miércoles mercredi mittwoch, thursday thursdays thu jueves jeudi donnerstag
    friday fridays fri viernes vendredi freitag, saturday saturdays sábado samedi samstag
    sunday sundays domingo dimanche sonntag
""")
MONTHS = tuple(dict.fromkeys(DATES.values()))[:12]
# These mean another day each day.
RELATIVE_DAYS = word_set("today tonight tomorrow yesterday")
