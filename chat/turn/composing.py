"""What one attempt says: retrieve, assemble, draft, check, fix. The trace is whole however it ends."""

from django.utils import timezone

from chat.context import coverage, lineage, trace, wording
from chat.context.preparing import Preparation
from chat.context.prompt import Prompt
from chat.context.starter.echoes import citations_for
from chat.context.trace_records import TriageKind
from chat.gateway.relaying import relay
from chat.learning import remembering
from chat.learning.requests import MemoryRequest, read_request
from chat.models import Message
from chat.turn import reviewing, rounds
from chat.turn.draft import Draft
from chat.turn.recording import room_for_report
from chat.turn.summarising import Summariser
from chat.turn.tools import TOOLS, outside
from chat.turn.tools.toolbox import Toolbox
from greppa.providers.catalog import find_model
from greppa.providers.replies import PromptUnfit
from greppa.providers.spec import ModelSpec

# Each refusal shrinks the window or takes the tools or the pictures away, so a few are enough.
MOST_PROMPTS = 5


def compose(answer: Message, draft: Draft) -> None:
    if answer.is_relayed:
        relay(answer, draft)
        return
    if (request := read_request(answer.question.text)) and not _remember(answer, request, draft):
        return
    told, model = draft.text, draft.prepare(find_model(answer.model))
    summariser = Summariser(draft)
    for _ in range(MOST_PROMPTS - 1):
        try:
            _answer(answer, summariser, model, told)
            return
        except PromptUnfit as unfit:
            # The prompt and its trace are made again, so that the trace tells what the model really saw.
            model = unfit.model
            draft.start_over(told)
    _answer(answer, summariser, model, told)


def _answer(answer: Message, summariser: Summariser, model: ModelSpec, told: str) -> None:
    draft = summariser.draft
    turn = Preparation(answer.question, answer, model, draft.check, timezone.now())
    triage, gatherer = turn.triage, turn.gatherer
    kind: TriageKind = "trivial" if triage.trivial else "substantive"
    draft.trace = trace.new_trace(model.name, kind, triage.reason, follow_up=triage.follow_up)
    draft.trace["sources"], draft.warnings = gatherer.runs, gatherer.warnings

    if turn.browser.links and turn.browser.allowed.links:
        draft.cue("reading_page")
    elif turn.recalls:
        draft.cue("recalling")
    prompt = _prompt(turn, summariser)
    if told:
        prompt.instruct(f"{wording.HANDLED} {wording.inert(told)}")
    draft.trace |= {"items": trace.decisions_json(prompt.decisions), "budget": trace.budget_json(prompt)}
    draft.trace |= trace.choices_json(prompt)
    toolbox = Toolbox(turn, draft, prompt)
    try:
        toolbox.show_sources()
        rounds.converse(model, toolbox)
        if prompt.temperature is not None and "no_temperature" in model.habits:
            gatherer.warn(
                "temperature_ignored", f"{model.name} takes no temperature, so this chat's was not used."
            )
        _check(turn, draft, toolbox, told)
    finally:
        draft.trace["drew_on"] = trace.scopes_shown(prompt)
        draft.trace["repeats"] = lineage.repeats_in(draft.text, prompt)


def _prompt(turn: Preparation, summariser: Summariser) -> Prompt:
    tools = [tool.schema for tool in TOOLS if turn.model.tools and tool.is_useful(turn)]
    tools += outside.schemas(turn)
    reserved = room_for_report(turn.answer, turn.count)
    prompt = turn.prompt(tools, reserved=reserved)
    files = summariser.with_notes(turn, prompt.files)
    if any(file.notes for file in files):
        prompt = turn.prompt(tools, files, reserved)
    outside.warn_of_unoffered(turn, prompt)
    for code, message in coverage.warnings(prompt.files):
        turn.gatherer.warn(code, message)
    return prompt


def _check(turn: Preparation, draft: Draft, toolbox: Toolbox, told: str) -> None:
    question, model, prompt = turn.question, turn.model, toolbox.prompt
    if turn.triage.trivial:
        draft.trace["check"] = reviewing.skipped("A trivial turn is not checked.")
    elif turn.answer.conversation.temporary:
        draft.trace["check"] = reviewing.skipped("A temporary chat has no memory to check against.")
    else:
        if model.starter:
            draft.write(citations_for(draft.text.removeprefix(told), prompt.question, prompt.sources))
        reviewing.review(question, draft, model, prompt, toolbox.effects, told)


def _remember(answer: Message, request: MemoryRequest, draft: Draft) -> bool:
    """Code answers "Remember that…", so it works with every model. True if the message asks more."""
    reason = "It asks for something to be remembered, which needs no model."
    draft.trace = trace.new_trace(None, "substantive", reason)
    draft.trace["check"] = reviewing.skipped("No model wrote this answer.")
    draft.cue("remembering")
    outcome = remembering.requested(answer, request, draft.check)
    draft.write(outcome.reply + ("\n\n" if outcome.reply and outcome.more else ""))
    return outcome.more
