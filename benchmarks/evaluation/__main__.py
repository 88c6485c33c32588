"""Runs the measures on a throwaway Postgres and Redis, with the model that GREPPA_LLM_* names."""

import argparse
import os
import sys
from importlib import import_module
from pathlib import Path

import django

from benchmarks.evaluation.run import Figure, Run, Skipped
from tests.support.installation import Installation

# Modules of this package, each with `measure(run) -> list[Figure]`. They are imported once Django is set up.
MEASURES = ("triage", "facts", "claims", "notes", "reach", "answers", "assembly")


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.evaluation", description=__doc__)
    parser.add_argument("measures", nargs="*", help=f"any of {', '.join(MEASURES)}; by default all")
    parser.add_argument("--locomo", type=Path, help="a LoCoMo JSON file, for reach and answers")
    parser.add_argument("--sample", type=int, default=40, help="how many LoCoMo questions are answered")
    parser.add_argument("--answer-tokens", type=int, default=48, help="more for a reasoning model")
    parser.add_argument("--tuning", action="store_true", help="use the tuning cases, not the held-out ones")
    parser.add_argument("--replies", type=Path, help="a folder that keeps the model's replies between runs")
    options = parser.parse_args()
    if unknown := set(options.measures) - set(MEASURES):
        parser.error(f"there is no measure {', '.join(unknown)}")

    met = True
    with Installation() as site:
        os.environ.update(site.env, DJANGO_SETTINGS_MODULE="greppa.settings", GREPPA_RATE_LIMITS="false")
        os.environ["GREPPA_S3_BUCKET"] = ""
        django.setup()
        model = import_module("greppa.providers.catalog").configured_model()
        split = "tuning" if options.tuning else "held_out"
        run = Run(model, split, options.locomo, options.sample, options.answer_tokens, options.replies)
        print(f"Model: {model.name if model else 'none'}. Cases: {split}.")
        for name in options.measures or MEASURES:
            try:
                figures = import_module(f"benchmarks.evaluation.{name}").measure(run)
            except Skipped as lack:
                print(f"\n{name}: skipped, because {lack}")
                continue
            print("", name, *map(_line, figures), sep="\n", flush=True)
            met &= all(figure.met for figure in figures)
    return 0 if met else 1


def _line(figure: Figure) -> str:
    bounds = {"at least": figure.at_least, "at most": figure.at_most}
    target = ", ".join(f"{word} {bound:g}" for word, bound in bounds.items() if bound is not None)
    verdict = f"{target}: {'met' if figure.met else 'NOT MET'}" if target else ""
    return f"  {figure.name:<58}{figure.value:>9.3f}  of {figure.cases:<5}{verdict}"


if __name__ == "__main__":
    sys.exit(main())
