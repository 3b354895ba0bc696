"""Routes under /api/v1/ for what wb-memory's have no place for: receipts and the caller's own profile."""

from typing import Any

from django.http import HttpRequest
from ninja import Router, Schema

from memoryhub.files import storage
from memoryhub.memory.entries import candidates
from memoryhub.memory.folder import profile_path
from memoryhub.memory.pipelines import profile
from memoryhub.phrases import thaw
from memoryhub.receipts import keeping
from memoryhub.web.routes import Id, caller_of

router = Router(tags=["memory"])


class ProfileText(Schema):
    content: str
    revision: str | None = None


@router.get("/memory/receipts/{receipt_id}", summary="Why a context call gave what it gave")
def read_receipt(request: HttpRequest, receipt_id: Id) -> dict[str, Any]:
    receipt = keeping.get(caller_of(request), receipt_id)
    about = {"id": receipt.pk, "workspace": receipt.workspace.slug, "session": receipt.session, "q": receipt.prompt}
    return about | receipt.report | {"at": receipt.created_at, "problems": list(map(thaw, receipt.report["problems"]))}


@router.get("/memory/profile", summary="Your profile and its candidates")
def read_profile(request: HttpRequest) -> dict[str, Any]:
    user = caller_of(request).user
    file = storage.read(profile_path(user))
    waiting = profile.candidates(user) + candidates.waiting(user)
    return {"content": file.text, "revision": file.revision, "candidates": waiting}


@router.put("/memory/profile", summary="Replace your profile")
def write_profile(request: HttpRequest, body: ProfileText) -> dict[str, Any]:
    caller = caller_of(request)
    caller.require_unscoped()
    profile.save(caller.user, body.content, body.revision)
    return read_profile(request)
