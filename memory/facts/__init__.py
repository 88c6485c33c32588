"""Facts: reading, writing and removing them. Each function that takes an actor decides access itself."""

from memory.facts.reading import FactPage, ScopeFact, agenda, fact_history, facts_from, get_fact, list_facts
from memory.facts.removing import delete_fact, is_withdrawn, undo_fact
from memory.facts.writing import FACT_CHARACTERS, add_fact, edit_fact, put_fact

__all__ = [
    "FACT_CHARACTERS",
    "FactPage",
    "ScopeFact",
    "add_fact",
    "agenda",
    "delete_fact",
    "edit_fact",
    "fact_history",
    "facts_from",
    "get_fact",
    "is_withdrawn",
    "list_facts",
    "put_fact",
    "undo_fact",
]
