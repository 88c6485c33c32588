"""Each case is a piece of memory with one true and one false claim. Two other pieces are shown beside it."""

import math
import random
from datetime import UTC, datetime, timedelta

from benchmarks.evaluation.run import Figure, Run, share
from chat.context.claims.checking import Checker
from chat.context.claims.confirming import Evidence
from chat.context.claims.finding import find_claims
from chat.context.claims.judge import Judge
from chat.context.items import Item

NOW = datetime(2026, 9, 15, tzinfo=UTC)
WRONG = ("contradicted", "invented")


def measure(run: Run) -> list[Figure]:
    judge, cases, chance = Judge(run.model, run.complete, math.inf), run.cases("claims"), random.Random(0)
    verdicts: dict[str, list[str]] = {"true": [], "false": []}
    for case in cases:
        shown = [case, *chance.sample([other for other in cases if other is not case], 2)]
        chance.shuffle(shown)
        evidence = [Evidence(Item("passage", {}, c["memory"], NOW - timedelta(days=20)), NOW) for c in shown]
        for truth, given in verdicts.items():
            claims = Checker(judge, evidence, NOW).check(find_claims(case[truth], evidence))
            given.append(claims[0].verdict if claims else "not found")
    return [
        share("False claims verified", [v == "verified" for v in verdicts["false"]], at_most=0.02),
        share("True claims verified", [v == "verified" for v in verdicts["true"]], at_least=0.5),
        share("False claims marked contradicted or invented", [v in WRONG for v in verdicts["false"]]),
        share("True claims marked contradicted or invented", [v in WRONG for v in verdicts["true"]]),
    ]
