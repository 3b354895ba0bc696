"""Telling a hook when to pull, in a checkout that the server cannot write to."""

from memoryhub.files.storage import revision_of
from memoryhub.offers import ContextRequest, Contribution, Moment
from memoryhub.skills.library.shelves import Scope, shelf_of


def context(request: ContextRequest) -> Contribution:
    """`skills` changes whenever a distilled skill does, and is empty while there is none."""
    workspace = request.workspace
    if request.moment is Moment.FAILURE or workspace.stays_hosted or (workspace.is_linked and workspace.here):
        return Contribution()
    shelves = [shelf_of(workspace, scope) for scope in (Scope.PROJECT, Scope.DSH)]
    marks = [f"{skill.name}:{skill.file.revision}" for shelf in shelves for skill in shelf.skills() if skill.owned]
    return Contribution(fields={"skills": revision_of(" ".join(marks).encode())[:16] if marks else ""})
