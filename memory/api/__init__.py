from ninja import Router

from memory.api import documents, facts, scopes

router = Router()
router.add_router("", scopes.router)
router.add_router("", documents.router)
router.add_router("", facts.router)
