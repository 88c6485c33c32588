"""Accepting imports. The upload is in the object store, where any worker finds it, before its row exists.

Until the row is committed, and again once the import ends, a job is waiting to remove the upload.
"""

from pathlib import Path
from uuid import UUID

from django.core.files.uploadedfile import TemporaryUploadedFile, UploadedFile
from django.db import transaction
from django.db.models import QuerySet

from chat.portability.limits import IMPORT_RATE, UNFINISHED_IMPORTS
from chat.portability.models import UNFINISHED, Import
from greppa.accounts.actors import Actor
from greppa.accounts.audit import audit
from greppa.accounts.models import User
from greppa.base import limits
from greppa.base.errors import BadRequest, RateLimited, Refusal
from greppa.base.text import existing, missing, parse_id, storable
from memory.scopes import originals
from memory.work.jobs import IMPORT


def check_may_import(actor: Actor) -> None:
    actor.require_write()
    actor.require_unlimited("import")
    if actor.user.imports.filter(status__in=UNFINISHED).count() >= UNFINISHED_IMPORTS:
        message = f"You have {UNFINISHED_IMPORTS} imports running or waiting. Wait for one to end."
        raise RateLimited(message, retry_after=10, code="too_many_imports")


def start_import(*, actor: Actor, file: UploadedFile) -> Import:
    check_may_import(actor)
    if not file.size:
        raise BadRequest("The file is empty. Choose the export's ZIP, or its conversations.json.")
    limits.spend(IMPORT_RATE, what="imports", who=actor.user.pk)
    new = Import(user=actor.user, filename=storable(file.name or "")[:200])
    content = Path(file.temporary_file_path()) if isinstance(file, TemporaryUploadedFile) else file.read()
    try:
        originals.store(new.upload, content)
        with transaction.atomic():
            if not User.objects.select_for_update(no_key=True).filter(pk=actor.user.pk).first():
                raise missing("account")
            check_may_import(actor)
            new.save(force_insert=True)
            originals.keep(new.upload)
            IMPORT.schedule(new.id, owner=actor.user.pk)
            audit("account.imported", by=actor.user, subject=actor.user)
    except Refusal:
        originals.discard(new.upload)
        raise
    return new


def permitted_imports(actor: Actor) -> QuerySet[Import]:
    """A report holds titles, which a key that is limited to scopes may not see."""
    return actor.user.imports.all() if actor.scope_ids is None else Import.objects.none()


def get_import(*, actor: Actor, import_id: UUID | str) -> Import:
    return existing(permitted_imports(actor).filter(id=parse_id(import_id, name="import")).first(), "import")


@transaction.atomic
def stop_import(*, actor: Actor, import_id: UUID | str) -> None:
    """Stops it if it is running, and deletes its report. What it has added stays."""
    found = get_import(actor=actor, import_id=import_id)
    actor.require_write()
    originals.discard(found.upload)
    found.delete()


def next_import(user_id: int) -> Import | None:
    """One person's imports run in the order in which they came."""
    return Import.objects.filter(user=user_id, status__in=UNFINISHED).order_by("created_at", "id").first()
