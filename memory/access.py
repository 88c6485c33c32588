"""Who may do what with a scope. It is decided here, in Postgres, before any file is opened.

A scope that the actor may not read is as missing as one that never existed. Being a superuser gives nothing.
"""

from typing import Literal
from uuid import UUID

from django.db.models import Case, CharField, F, FilteredRelation, Q, QuerySet, Value, When

from greppa.accounts.actors import Actor
from greppa.accounts.models import Membership, Org, Role, User
from greppa.base.errors import Forbidden
from greppa.base.text import missing, parse_id
from memory.models import Scope, ScopeMember

Need = Literal["read", "write", "manage"]
# An id, or "me" for the personal scope.
ScopeRef = UUID | str

_ROLES: dict[Need, tuple[Role, ...]] = {
    "read": tuple(Role),
    "write": (Role.OWNER, Role.ADMIN, Role.MEMBER),
    "manage": (Role.OWNER, Role.ADMIN),
}


def access_scope(actor: Actor, ref: ScopeRef, need: Need = "read") -> Scope:
    """The scope as it is now, with the actor's `role` in it."""
    if ref == "me":
        scope = personal_scope(actor.user)
        if not actor.is_valid or (actor.scope_ids is not None and scope.id not in actor.scope_ids):
            raise missing("scope")
    elif found := permitted(actor).filter(id=parse_id(ref, name="scope")).first():
        scope = found
    else:
        raise missing("scope")
    if need != "read":
        actor.require_write()
    if scope.role not in _ROLES[need]:
        raise Forbidden(f"Your role in this scope is {scope.role}, which may not {need} it. Ask its owner.")
    return scope


def allows(actor: Actor, scope: Scope, need: Need) -> bool:
    """For a scope that was read for this actor: whether to offer what `access_scope` would allow."""
    return scope.role in _ROLES[need] and (need == "read" or not (actor.key and actor.key.read_only))


def readable_scopes(actor: Actor) -> list[Scope]:
    """The personal scope first, then the others by name."""
    scopes = list(permitted(actor).order_by("name", "id"))
    if actor.is_valid and actor.scope_ids is None and all(s.kind != Scope.Kind.PERSONAL for s in scopes):
        scopes.append(personal_scope(actor.user))
    return sorted(scopes, key=lambda scope: scope.kind != Scope.Kind.PERSONAL)


def permitted(actor: Actor) -> QuerySet[Scope]:
    """Every scope that the actor may read, each with its `role`.

    An org's owners and admins have their role in all of its scopes. Leaving an org closes them all.
    """
    if not actor.is_valid:
        return Scope.objects.none()
    user = actor.user.pk
    # The same condition as the role's, in a form that Postgres answers from indexes.
    candidates = (
        Scope.objects.filter(user=user)
        .values("id")
        .union(
            Scope.objects.filter(org__in=Membership.objects.filter(user=user).values("org")).values("id"),
            ScopeMember.objects.filter(user=user).values("scope"),
        )
    )
    scopes = Scope.objects.filter(id__in=candidates).alias(
        in_org=FilteredRelation("org__memberships", condition=Q(org__memberships__user=user)),
        in_scope=FilteredRelation("members", condition=Q(members__user=user)),
    )
    role = Case(
        When(Q(user=user) | Q(in_org__role=Role.OWNER), then=Value(Role.OWNER.value)),
        When(kind=Scope.Kind.ORG, then=F("in_org__role")),
        When(org__isnull=False, in_org__isnull=True, then=None),
        When(in_scope__role=Role.OWNER, then=F("in_scope__role")),
        When(in_org__role=Role.ADMIN, then=F("in_org__role")),
        default=F("in_scope__role"),
        output_field=CharField(),
    )
    if actor.scope_ids is not None:
        scopes = scopes.filter(id__in=actor.scope_ids)
    return scopes.annotate(role=role).filter(Q(role__isnull=False))  # type: ignore[no-redef]


def personal_scope(user: User) -> Scope:
    """Made on first use. The unique constraint settles a race."""
    scope, _ = Scope.objects.get_or_create(user=user, kind=Scope.Kind.PERSONAL, defaults={"name": "Personal"})
    scope.role = Role.OWNER
    return scope


def org_scope(org: Org) -> Scope:
    """The scope of all the org's members. Whoever creates an org calls this."""
    return Scope.objects.get_or_create(org=org, kind=Scope.Kind.ORG, defaults={"name": org.name})[0]
