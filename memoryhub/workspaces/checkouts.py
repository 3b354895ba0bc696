"""The folders in which people work on a workspace, and which of them holds its files."""

from dataclasses import dataclass, replace
from pathlib import Path

from django.db.models import Q
from django.dispatch import Signal

from memoryhub.accounts.callers import Caller
from memoryhub.database import write_transaction
from memoryhub.files import git
from memoryhub.text.cleaning import storable
from memoryhub.workspaces import access, locations, matching, naming, places, roots
from memoryhub.workspaces.matching import Match
from memoryhub.workspaces.models import Checkout, Location, Role, Sign, Workspace
from memoryhub.workspaces.places import Place

# A `workspace` has a new checkout on this machine, or has `moved`. With `link`, it is to move to that folder.
changed = Signal()


@dataclass
class Visit:
    """What a request tells us about its workspace."""

    caller: Caller
    place: Place
    workspace: Workspace
    signs: list[Location]  # new ones
    checkouts: list[Checkout]  # new, or entered again after another project
    home: Path | None  # the folder that should hold the files from now on
    ousted: list[Workspace]  # linked to this folder, which holds another repository now

    @property
    def has_news(self) -> bool:
        return bool(self.signs or self.checkouts or self.home or self.ousted)

    def foreseen(self) -> Workspace:
        """The workspace as the request may read it before anything is saved."""
        workspace = self.workspace
        workspace.here, workspace.is_settled = self.place.tops, bool(workspace.pk) and not self.has_news
        if self.home and (workspace.has_gone or not workspace.pk):
            workspace.folder = str(self.home)
        return workspace


def visit(caller: Caller, place: Place, match: Match) -> Visit:
    """Reads only."""
    workspace, place, ousted = match.workspace, _widened(caller, place, match), []
    if place.home and workspace.root != place.home:
        holders = list(Workspace.objects.filter(folder=str(place.home)))
        if place.is_verified and all(_is_ousted(caller, place, each) for each in holders):
            ousted = holders
        elif holders:  # the folder is another workspace's, so nothing of this one is read from it or written to it
            place = replace(place, home=None, tops=())
    checkouts = [
        Checkout(user=caller.user, key=key, path=storable(str(folder)), is_local=folder in place.tops)
        for key, folder in place.folders.items()
        if not (known := match.checkouts.get(key)) or (folder in place.tops and not known.is_local) or key in match.left
    ]
    with_commits = bool(checkouts or place.reported_commits) or not (place.remote or match.labels[Sign.COMMIT])
    signs = [each for each in place.signs(with_commits=with_commits) if each.key not in match.keys]
    home = place.home if _is_its_home(caller, place, match) else None
    if (signs or home) and workspace.pk and not access.allows(caller, workspace, Role.REVIEWER):
        signs, home = [], None
    if home and workspace.has_gone and not _has_moved(place, match):  # the real one may yet turn up
        signs.append(places.sign(Sign.LEFT, workspace.folder))
    return Visit(caller, place, workspace, signs, checkouts, home, ousted)


def save(visit: Visit) -> None:
    """Call `announce` afterwards, outside any transaction."""
    workspace, place = visit.workspace, visit.place
    with write_transaction():
        Workspace.objects.filter(pk__in=[each.pk for each in visit.ousted]).update(folder="")
        _drop_outdated_signs(visit)
        for sign in visit.signs:
            sign.workspace = workspace
        for checkout in visit.checkouts:
            checkout.workspace = workspace
        Location.objects.bulk_create(visit.signs, ignore_conflicts=True)
        if local := [checkout.key for checkout in visit.checkouts if checkout.is_local]:
            Checkout.objects.filter(key__in=local).exclude(workspace=workspace).update(is_local=False)
        Checkout.objects.bulk_create(
            visit.checkouts,
            update_conflicts=True,
            unique_fields=["workspace", "user", "key"],
            update_fields=["is_local", "entered_at"],
        )
        if visit.signs and not place.is_guessed and workspace.locations.filter(kind=Sign.GUESS).delete()[0]:
            Workspace.objects.filter(pk=workspace.pk).update(cwd=storable(str(place.project)))
        if visit.home and workspace.has_gone:  # there is nothing to bring
            set_home(workspace, visit.home)
        elif visit.signs:
            naming.tell_apart(workspace.name)


def announce(visit: Visit) -> None:
    for each in visit.ousted:
        changed.send(Workspace, workspace=each, moved=True)
    link = None if visit.workspace.root == visit.home else visit.home
    if visit.home or any(each.is_local and each.path != visit.workspace.folder for each in visit.checkouts):
        changed.send(Workspace, workspace=visit.workspace, moved=bool(visit.home), link=link)
    if link:
        visit.workspace.refresh_from_db(fields=["folder", "cwd"])


def set_home(workspace: Workspace, folder: Path | None) -> None:
    """None makes it hosted. No file is moved."""
    workspace.folder, workspace.cwd = str(folder or ""), str(folder or workspace.cwd)
    workspace.save(update_fields=["folder", "cwd"])
    naming.tell_apart(workspace.name)


def on_this_machine(workspace: Workspace) -> list[Path]:
    """The working trees besides its own folder that are still there, still this project's, and still a member's."""
    members = Q(user__is_superuser=True) | Q(user__in=workspace.memberships.values("user"))
    rows = workspace.checkouts.filter(members, user__is_active=True, is_local=True).exclude(path=workspace.folder)
    paths = [Path(path) for path in dict.fromkeys(rows.order_by("pk").values_list("path", flat=True))]
    signs = set(workspace.locations.exclude(kind=Sign.FOLDER).values_list("label", flat=True)) if paths else set()

    def is_still_ours(path: Path) -> bool:
        if locations.on_this_machine(path) != path:
            return False
        if (repository := git.around(str(path))) is None or str(path) not in repository.tops:
            return not signs
        marks = {repository.birthmark, locations.plain_remote(repository.remote)} - {""}
        return not marks or not marks.isdisjoint(signs)

    return list(filter(is_still_ours, paths))


def _widened(caller: Caller, place: Place, match: Match) -> Place:
    """A plain subfolder is no checkout of its own: the known folder around it is."""
    if place.is_repository or place.folder_keys[0] in match.keys:
        return place
    above = (folder for folder in locations.containing(place.project) if locations.folder_key(folder) in match.keys)
    if (folder := next(above, None)) is None:
        return place
    local = Path(folder) if place.home and places.may_link(caller, Path(folder)) else None
    return replace(place, project=folder, home=local, tops=(local,) if local else ())


def _is_ousted(caller: Caller, place: Place, holder: Workspace) -> bool:
    return matching.describe(caller.user, place, holder).is_contradicted_by(place)


def _is_its_home(caller: Caller, place: Place, match: Match) -> bool:
    """Whether the workspace's files should move here."""
    workspace, left = match.workspace, match.labels[Sign.LEFT]
    if not place.home or workspace.stays_hosted or place.home == workspace.root:
        return False
    if place.repository and not Path(place.repository.common).is_dir():  # a worktree whose repository has moved
        return False
    is_back = str(place.home) in left or (bool(left) and _has_moved(place, match))
    if workspace.is_linked and not (workspace.has_gone or is_back):
        return False
    # Whoever made the workspace would get to write into this folder.
    maker = workspace.created_by
    return maker == caller.user or (maker is not None and maker.is_superuser) or roots.covers(place.home)


def _has_moved(place: Place, match: Match) -> bool:
    return match.is_the_clone_at(place) and place.folder_keys[0] not in match.keys


def _drop_outdated_signs(visit: Visit) -> None:
    """A sole clone with a new remote may have begun as a template. Others that begin so must not join it."""
    if visit.place.is_verified and any(each.kind == Sign.REMOTE for each in visit.signs):
        known = visit.workspace.locations
        is_sole = not visit.workspace.checkouts.filter(~Q(user=visit.caller.user)).exists()
        if is_sole and list(known.filter(kind=Sign.CLONE).values_list("label", flat=True)) == [visit.place.birthmark]:
            known.filter(kind=Sign.REMOTE).delete()
