"""What one attempt says: retrieve, assemble, draft, check, fix. The trace is whole however it ends."""

from chat.context import trace
from chat.context.preparing import Preparation
from chat.models import Message
from chat.turn import reviewing
from chat.turn.draft import Draft
from chat.turn.tools import TOOLS, Toolbox, show_sources
from greppa.providers.catalog import find_model


def compose(answer: Message, draft: Draft) -> None:
    question, model = answer.parent, find_model(answer.model)
    assert question is not None
    turn = Preparation(question, answer, model, draft.check)
    triage, gatherer = turn.triage, turn.gatherer
    kind = "trivial" if triage.trivial else "substantive"
    draft.trace = trace.new_trace(model.name, kind, triage.reason, follow_up=triage.follow_up)
    draft.trace["sources"], draft.warnings = gatherer.runs, gatherer.warnings

    recalls = bool(answer.scope_ids) and not answer.conversation.temporary and not triage.trivial
    if recalls:
        draft.cue("recalling")
    prompt = turn.prompt(TOOLS if recalls and model.tools else ())
    draft.trace |= {"items": trace.decisions_json(prompt.decisions), "budget": trace.budget_json(prompt)}
    toolbox = Toolbox(question, draft, prompt, gatherer)
    try:
        show_sources(draft, prompt)
        toolbox.converse(model)
    finally:
        draft.trace["drew_on"] = trace.scopes_shown(prompt)

    if model.starter:
        reviewing.cite_for(draft, prompt)
    if triage.trivial:
        draft.trace["check"] = reviewing.skipped("A trivial turn is not checked.")
    elif answer.conversation.temporary:
        draft.trace["check"] = reviewing.skipped("A temporary chat has no memory to check against.")
    else:
        reviewing.review(question, draft, model, prompt, toolbox.effects)
