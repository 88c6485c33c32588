"""Each case is one message, with a phrase from each fact that it should give. Any other fact is wrong."""

from collections.abc import Sequence

from benchmarks.evaluation.run import Figure, Json, Run, share
from chat.learning.extraction import Complete, candidates, lasting
from chat.learning.statements import Statement
from greppa.providers.replies import Reply

# The types of case in which a stored fact would be untrue of the user, and not only trivial.
UNTRUE = ("other person", "hypothetical", "pasted")


def measure(run: Run) -> list[Figure]:
    cases = run.cases("facts")
    stored = _stored(run, cases, run.complete)
    untrue = [bool(facts) for case, facts in zip(cases, stored, strict=True) if case["type"] in UNTRUE]
    settled, offered = _stored(run, cases, _always("no")), _stored(run, cases, _always("yes"))
    return [
        share("Precision of stored facts", _right(cases, stored), at_least=0.9),
        share("Recall", _recalled(cases, stored), at_least=0.5),
        share("Others', supposed or pasted words that gave a fact", untrue),
        share("Precision if the model always said no", _right(cases, settled)),
        share("Recall if the model always said no", _recalled(cases, settled)),
        share("Precision if the model always said yes", _right(cases, offered)),
        share("Recall if the model always said yes", _recalled(cases, offered)),
    ]


def _stored(run: Run, cases: Sequence[Json], complete: Complete) -> list[list[Statement]]:
    found = [candidates(case["message"]) for case in cases]
    kept = iter(lasting(run.model, [each for _, doubtful in found for each in doubtful], complete))
    return [sure + [each for each in doubtful if next(kept)] for sure, doubtful in found]


def _always(word: str) -> Complete:
    """In place of the model, to show what the rules do without it."""
    return lambda model, messages, **_: Reply(f"{word}\n" * len(messages[-1]["content"].splitlines()))


def _right(cases: Sequence[Json], stored: Sequence[list[Statement]]) -> list[bool]:
    pairs = zip(cases, stored, strict=True)
    return [any(phrase in fact.text for phrase in case["facts"]) for case, facts in pairs for fact in facts]


def _recalled(cases: Sequence[Json], stored: Sequence[list[Statement]]) -> list[bool]:
    pairs = zip(cases, stored, strict=True)
    return [any(phrase in fact.text for fact in facts) for case, facts in pairs for phrase in case["facts"]]
