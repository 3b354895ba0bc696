"""Django's settings. What a user may change is read from the environment: see docs/operations.md."""

import functools
import os
import secrets
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import dj_database_url
import platformdirs
import tzlocal
from django.utils.functional import lazy

from memoryhub import limits
from memoryhub.files.storage import create_once

DATA_DIR = Path(os.environ.get("MEMORYHUB_HOME") or platformdirs.user_data_dir("memoryhub", False))
DATA_DIR = DATA_DIR.expanduser().resolve()

_PACKAGE = Path(__file__).parent
# templates/ and static/ lie beside the package in a checkout, and inside it once built: see setup.py.
_SHELL = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent


@functools.cache
def _secret_key() -> str:
    return os.environ.get("MEMORYHUB_SECRET_KEY") or create_once(DATA_DIR / "secret-key", secrets.token_urlsafe(50))


# Lazy, so that commands that only talk to a server leave no data folder behind.
SECRET_KEY = lazy(_secret_key, str)()
DEBUG = False

PUBLIC_URL = os.environ.get("MEMORYHUB_URL", "").rstrip("/")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *os.environ.get("MEMORYHUB_HOSTS", "").replace(",", " ").split()]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
# Cookies ignore ports, so Django's default names would clash with the user's own projects on localhost.
SESSION_COOKIE_NAME = "memoryhub_session"
CSRF_COOKIE_NAME = "memoryhub_csrf"
LANGUAGE_COOKIE_NAME = "memoryhub_language"
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
CSRF_FAILURE_VIEW = "memoryhub.web.failures.expired_form"

INSTALLED_APPS = [
    "memoryhub.operations",
    "memoryhub.hosts",
    "memoryhub.ingest",
    "memoryhub.context",
    "memoryhub.dashboard",
    "memoryhub.skills",
    "memoryhub.memory",
    "memoryhub.stepwise",
    "memoryhub.knowledge",
    "memoryhub.review",
    "memoryhub.search",
    "memoryhub.llm",
    "memoryhub.receipts",
    "memoryhub.web",
    "memoryhub.store",
    "memoryhub.journal",
    "memoryhub.jobs",
    "memoryhub.config",
    "memoryhub.workspaces",
    "memoryhub.accounts",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.humanize",
    "django_htmx",
    "ninja",
]

MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "memoryhub.knowledge.mounting.middleware",
    "memoryhub.web.middleware.GuardMiddleware",
]

ROOT_URLCONF = "memoryhub.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_SHELL / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "memoryhub.dashboard.shell.shell",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "memoryhub.web.tags",
            ],
        },
    }
]

_DATABASE: dict[str, Any]
if os.environ.get("DATABASE_URL"):
    _DATABASE = dict(dj_database_url.config(conn_max_age=300, conn_health_checks=True))
else:
    _DATABASE = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "memoryhub.sqlite3"}
if _DATABASE["ENGINE"].endswith("sqlite3"):
    _DATABASE["CONN_MAX_AGE"] = None
    _DATABASE["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL",
    }
DATABASES = {"default": _DATABASE}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

BROKER_URL = os.environ.get("CELERY_BROKER_URL") or "memory://localhost/"

AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "login"
DATA_UPLOAD_MAX_MEMORY_SIZE = limits.REQUEST_BYTES
REQUESTS_A_MINUTE = max(int(os.environ.get("MEMORYHUB_RATE_LIMIT") or limits.REQUESTS_A_MINUTE), 0)

LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("zh-hans", "简体中文")]
LOCALE_PATHS = [_PACKAGE / "locale"]
FORMAT_MODULE_PATH = "memoryhub.web.formats"
TIME_ZONE = tzlocal.get_localzone_name() or "UTC"

STATIC_URL = "/static/"
STATICFILES_DIRS = [_SHELL / "static"]
WHITENOISE_USE_FINDERS = True

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "plain": {"()": "memoryhub.logs.RedactingFormatter", "fmt": "%(asctime)s %(levelname)s %(message)s"}
    },
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "memoryhub": {"level": os.environ.get("MEMORYHUB_LOG_LEVEL", "INFO").upper()},
        "django": {"handlers": [], "level": "ERROR"},
        "django.security.DisallowedHost": {"level": "CRITICAL"},
    },
}
