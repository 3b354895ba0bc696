"""Which workspaces a place could belong to, the likeliest first."""

from collections import defaultdict
from dataclasses import dataclass, field

from django.contrib.auth.models import User
from django.db.models import Q

from memoryhub.workspaces import locations
from memoryhub.workspaces.models import Checkout, Location, Sign, Workspace
from memoryhub.workspaces.places import Place, sign


@dataclass
class Match:
    """What is known of a workspace, as far as it bears on one place and one user."""

    workspace: Workspace
    keys: set[str] = field(default_factory=set)
    labels: dict[str, set[str]] = field(default_factory=lambda: defaultdict(set))  # by Sign
    checkouts: dict[str, Checkout] = field(default_factory=dict)  # the user's at this place, by key
    left: set[str] = field(default_factory=set)  # those in which the user has since worked on another project

    def has_remote_of(self, place: Place) -> bool:
        return place.remote in self.labels[Sign.REMOTE]

    def is_the_clone_at(self, place: Place) -> bool:
        return place.birthmark in self.labels[Sign.CLONE]

    def is_contradicted_by(self, place: Place) -> bool:
        if self.has_remote_of(place):
            return False
        if place.remote and self.labels[Sign.REMOTE]:
            # The linked clone itself may be given a new remote, as when its repository is renamed.
            is_home = self.workspace.root == place.home or self.workspace.has_gone
            return not (is_home and place.is_verified and self.is_the_clone_at(place))
        if self.is_the_clone_at(place) or not self.labels[Sign.COMMIT]:
            return False
        return bool(place.commits) and self.labels[Sign.COMMIT].isdisjoint(place.commits)


def by_folder_or_remote(user: User, place: Place) -> list[Match]:
    """Anyone's. What the user already works in comes first, so that being added to another never redirects them."""
    keys = [*place.folder_keys, *([sign(Sign.REMOTE, place.remote).key] if place.remote else [])]
    found = [match for match in _matches(user, place, Q(key__in=keys)) if not match.is_contradicted_by(place)]
    found = [match for match in found if not _only_shares_a_path(user, match, place)]
    theirs = _worked_in(user, found) if found[1:] else set()

    def order(match: Match) -> tuple[int, int, float, int]:
        here = [match.checkouts[key] for key in place.folder_keys if key in match.checkouts]
        has_remote = match.has_remote_of(place)
        reasons = [
            bool(here) and (has_remote or match.workspace.root == place.home),
            has_remote and match.workspace.pk in theirs,
            bool(here),
            has_remote,
            True,
        ]
        nearness = min(index for index, key in enumerate(keys) if key in match.keys)
        latest = here[0].entered_at.timestamp() if here else 0
        return reasons.index(True), nearness, -latest, match.workspace.pk

    return sorted(found, key=order)


def by_kinship(user: User, place: Place) -> list[Match]:
    """For a folder that is new: the user's own workspaces of which it is a move, a local clone or a worktree."""
    signs = [sign(Sign.GUESS, place.name.casefold()), *place.signs(with_commits=True)]
    signs += [sign(Sign.ORIGIN, str(place.project))] if place.home else []
    keys = [each.key for each in signs] + ([locations.folder_key(place.origin)] if place.origin else [])
    wanted = Q(key__in=keys)
    if place.is_guessed:
        paths = Checkout.objects.filter(user=user, path__icontains=place.name).values_list("key", "path")
        names = {key: locations.name_of(locations.parse(path)).casefold() for key, path in paths}
        wanted |= Q(key__in=[key for key, name in names.items() if name == place.name.casefold()])
    found = _matches(user, place, wanted)
    theirs = _worked_in(user, found)
    found = [match for match in found if match.workspace.pk in theirs and not match.is_contradicted_by(place)]
    if place.is_guessed:  # of two projects with that name, neither can be chosen
        return [match for match in found if match.labels[Sign.GUESS]] or (found if len(found) == 1 else [])
    return [match for match in found if _is_kin(match, place)]


def describe(user: User, place: Place, workspace: Workspace) -> Match:
    return _filled(user, place, {workspace.pk: Match(workspace)})[0]


def _only_shares_a_path(user: User, match: Match, place: Place) -> bool:
    """Someone's repository, on another machine, where someone else has a plain folder: /workspace in two containers."""
    is_new = not match.checkouts and match.workspace.created_by_id != user.pk
    is_repository = any(match.labels[each] for each in (Sign.REMOTE, Sign.CLONE, Sign.COMMIT))
    return is_new and bool(place.remote) and not (place.is_verified or is_repository)


def _is_kin(match: Match, place: Place) -> bool:
    workspace, labels = match.workspace, match.labels
    if place.name.casefold() in labels[Sign.GUESS] or match.is_the_clone_at(place):
        return True
    if place.home and {str(place.origin), str(place.project)} & labels[Sign.ORIGIN]:
        return True
    if place.origin and locations.folder_key(place.origin) in match.keys:
        return True
    # Projects that began as copies of one template share a first commit too, so it counts only after a move.
    if place.home and workspace.is_linked:
        may_have_moved = workspace.has_gone
    else:
        may_have_moved = not (workspace.is_linked or place.remote or labels[Sign.REMOTE])
    return may_have_moved and not labels[Sign.COMMIT].isdisjoint(place.commits)


def _matches(user: User, place: Place, signs: Q) -> list[Match]:
    found: dict[int, Match] = {}
    for location in Location.objects.filter(signs).select_related("workspace__created_by").order_by("workspace_id"):
        found.setdefault(location.workspace_id, Match(location.workspace)).keys.add(location.key)
    return _filled(user, place, found) if found else []


def _filled(user: User, place: Place, found: dict[int, Match]) -> list[Match]:
    signs = Location.objects.filter(~Q(kind=Sign.FOLDER) | Q(key__in=list(place.folders)), workspace__in=list(found))
    for workspace, kind, key, label in signs.values_list("workspace", "kind", "key", "label"):
        found[workspace].labels[kind].add(label)
        found[workspace].keys.add(key)
    keys = [*place.folder_keys, *place.folders]
    latest: dict[str, Checkout] = {}
    for checkout in Checkout.objects.filter(user=user, key__in=keys).order_by("-entered_at"):
        is_latest = latest.setdefault(checkout.key, checkout) is checkout
        if match := found.get(checkout.workspace_id):
            match.checkouts[checkout.key] = checkout
            match.left.update([] if is_latest else [checkout.key])
    return list(found.values())


def _worked_in(user: User, matches: list[Match]) -> set[int]:
    checkouts = Checkout.objects.filter(user=user, workspace__in=[match.workspace for match in matches])
    return set(checkouts.values_list("workspace", flat=True))
