"""What API routes share."""

from collections.abc import Callable, Sequence
from typing import Annotated, Any

from django.db.models import QuerySet
from django.http import HttpRequest
from ninja import Schema
from pydantic import Field

from memoryhub import limits
from memoryhub.accounts.callers import caller_of as caller_of
from memoryhub.workspaces import resolve
from memoryhub.workspaces.models import Role, Workspace

Id = Annotated[int, Field(ge=0, lt=2**63)]


class Where(Schema):
    """Names a workspace, in a query string or a body."""

    cwd: str | None = Field(default=None, description="A folder of the project.")
    workspace: str | None = Field(default=None, description="The workspace's slug.")
    git_root: str = Field(default="", description="The top of the repository around cwd, if the server cannot see it.")
    git_remote: str = Field(default="", description="The repository's remote, which joins its clones.")
    git_commit: str = Field(default="", description="The repository's first commit, which stands in for a remote.")

    def git(self) -> resolve.Git:
        return {"git_root": self.git_root, "git_remote": self.git_remote, "git_commit": self.git_commit}

    def one(self, request: HttpRequest, role: Role = Role.VIEWER) -> Workspace:
        """The named workspace, made if the cwd is new."""
        return resolve.named(caller_of(request), self.cwd, self.workspace, role, **self.git())

    def workspaces(self, request: HttpRequest) -> QuerySet[Workspace]:
        """The named workspace, none for an unknown cwd, or all the caller's if none is named."""
        return resolve.scope(caller_of(request), self.cwd, self.workspace, **self.git())


class Paging(Schema):
    limit: int = Field(default=100, ge=1, description=f"At most {limits.PAGE_ITEMS} are returned.")
    offset: int = Field(default=0, ge=0, lt=2**31)

    def page(self, rows: QuerySet[Any] | Sequence[Any], describe: Callable[[Any], Any]) -> dict[str, Any]:
        items = [describe(row) for row in rows[self.offset : self.offset + min(self.limit, limits.PAGE_ITEMS)]]
        return {"items": items, "count": rows.count() if isinstance(rows, QuerySet) else len(rows)}


class Listing(Where, Paging):
    pass
