"""Each case is one message, with a phrase from each fact that it should give. Any other fact is wrong."""

from zoneinfo import ZoneInfo

from benchmarks.evaluation.people import TODAY
from benchmarks.evaluation.run import Figure, Run, Skipped, share
from chat.learning import reading, trials
from chat.learning.turns import TurnToRead

# The types of case in which a fact about the user would be untrue, and not only trivial.
UNTRUE = ("other person", "hypothetical", "pasted")


def measure(run: Run) -> list[Figure]:
    if not trials.is_capable(run.model):
        raise Skipped("the model fails the trial reading, so Greppa would not ask it to read")
    right, recalled, untrue = list[bool](), list[bool](), list[bool]()
    for case in run.cases("facts"):
        turn = TurnToRead("case", case["message"], TODAY, "")
        found = reading.read(run.model, run.complete, [turn], [], ZoneInfo("UTC")).operations
        # The labels cover only what users say of themselves and their own.
        facts = [each.fact for each in found if case["facts"] or not each.fact.about]
        held = [[phrase in f"{fact.quote} {fact.text}" for phrase in case["facts"]] for fact in facts]
        right += map(any, held)
        recalled += [any(row[place] for row in held) for place in range(len(case["facts"]))]
        untrue += [bool(facts)] if case["type"] in UNTRUE else []
    return [
        share("Precision of stored facts", right or [False], at_least=0.9),
        share("Recall", recalled, at_least=0.5),
        share("Others', supposed or pasted words that gave a fact", untrue),
    ]
