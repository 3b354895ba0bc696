"""What any app's pages may use. What needs a workspace is in web/pages.py."""

from collections.abc import Sequence
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django_htmx.http import HttpResponseClientRedirect


def site_address(request: HttpRequest) -> str:
    return settings.PUBLIC_URL or request.build_absolute_uri("/").rstrip("/")


def paged(request: HttpRequest, rows: QuerySet[Any] | Sequence[Any], size: int = 50) -> Page[Any]:
    """For the template web/pager.html."""
    return Paginator(rows, size).get_page(request.GET.get("page"))


def done(request: HttpRequest, url: str, message: str = "") -> HttpResponse:
    """End a POST: go to `url` and show `message` there."""
    if message:
        messages.success(request, message)
    return HttpResponseClientRedirect(url) if "HX-Request" in request.headers else redirect(url)
