"""Slugs, and what tells workspaces with one name apart."""

import secrets
from collections import Counter
from collections.abc import Sequence

from django.utils.text import slugify

from memoryhub.errors import Invalid
from memoryhub.files.paths import is_device_name
from memoryhub.phrases import phrase
from memoryhub.text.cleaning import one_line, storable
from memoryhub.workspaces import locations
from memoryhub.workspaces.models import FormerSlug, Location, Sign, Workspace, hosted_root

NAME_CHARS = 200
NO_PROJECT = "no-project"


def free_slug(name: str) -> str:
    stem = slug = slugify(name, allow_unicode=True)[:50] or "workspace"
    while slug == "all" or is_device_name(slug) or _is_taken(slug):
        slug = f"{stem}-{secrets.token_hex(2)}"
    return slug


def checked(name: str) -> str:
    if not 0 < len(name := one_line(storable(name))) <= NAME_CHARS:
        raise Invalid(phrase("Give a name of 1 to %(limit)s characters.", limit=NAME_CHARS))
    return name


def rename(workspace: Workspace, name: str) -> None:
    old, workspace.name = workspace.name, name
    workspace.save(update_fields=["name"])
    tell_apart(old)
    tell_apart(name)


def tell_apart(name: str) -> None:
    """Call it when a workspace takes or gives up this name, or moves."""
    namesakes = list(Workspace.objects.filter(name__iexact=name))
    remotes = dict(Location.objects.filter(workspace__in=namesakes, kind=Sign.REMOTE).values_list("workspace", "label"))
    facts = [(each.cwd, remotes.get(each.pk, ""), each.slug) for each in namesakes]
    for workspace, qualifier in zip(namesakes, qualifiers(facts), strict=True):
        if workspace.qualifier != qualifier:
            Workspace.objects.filter(pk=workspace.pk).update(qualifier=qualifier)


def qualifiers(namesakes: Sequence[tuple[str, str, str]]) -> list[str]:
    """For each cwd, remote and slug, the shortest form that no other has: the end of a path, or else the slug."""
    if len(namesakes) == 1:
        return [""]
    forms = [
        [one_line(form, 80) for form in (_end(locations.parse(cwd).as_posix()), _end(remote), remote, cwd)]
        for cwd, remote, _slug in namesakes
    ]
    uses = Counter(form.casefold() for own in forms for form in set(own))
    return [
        next((form for form in own if form and uses[form.casefold()] == 1), slug)
        for own, (_cwd, _remote, slug) in zip(forms, namesakes, strict=True)
    ]


def _end(path: str) -> str:
    return "/".join(path.split("/")[-2:])


def _is_taken(slug: str) -> bool:
    is_merged = FormerSlug.objects.filter(slug=slug).exclude(workspace=None).exists()
    return is_merged or Workspace.objects.filter(slug=slug).exists() or hosted_root(slug).exists()
