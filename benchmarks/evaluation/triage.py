"""Triage uses no model, so these figures hold for every one."""

from benchmarks.evaluation.run import Figure, Run, share
from chat.context.triage import classify


def measure(run: Run) -> list[Figure]:
    classed: dict[str, list[bool]] = {"trivial": [], "substantive": []}
    for case in run.cases("triage"):
        classed[case["label"]].append(classify(case["text"], case.get("after")).trivial)
    return [
        share("Substantive turns classed trivial", classed["substantive"], at_most=0.01),
        share("Trivial turns caught", classed["trivial"], at_least=0.9),
    ]
