from ninja import Router

from memory.api import documents, scopes

router = Router()
router.add_router("", scopes.router)
router.add_router("", documents.router)
