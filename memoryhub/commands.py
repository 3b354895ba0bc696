"""What every `memoryhub` command shares."""

import locale
import os
import sys
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command, get_commands, load_command_class
from django.core.management.base import OutputWrapper
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import translation

from memoryhub.errors import Refusal
from memoryhub.files.storage import locked
from memoryhub.phrases import phrase
from memoryhub.text.cleaning import one_line


class Command(BaseCommand):
    """Speaks the console's language, and reports a Refusal in one line."""

    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }
    uses_database = True  # then the data folder and the database are made or upgraded first

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> Any:
        with translation.override(console_language()):
            self.help = translation.gettext(str(self.help))
            return super().create_parser(prog_name, subcommand, **kwargs)

    def execute(self, *args: Any, **options: Any) -> Any:
        with translation.override(console_language()):
            try:
                if self.uses_database:
                    prepare_database()
                return super().execute(*args, **options)
            except KeyboardInterrupt:
                raise SystemExit(130) from None
            except Refusal as refusal:
                raise CommandError(str(refusal)) from None
            except (OperationalError, PermissionError) as error:
                cause = one_line(str(error))
                raise CommandError(phrase("Cannot use the data folder or database: %(cause)s", cause=cause)) from None


def prepare_database() -> None:
    settings.DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
    with locked(settings.DATA_DIR / "migrate"):
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", interactive=False, verbosity=0)


def agrees(stdout: OutputWrapper, question: str) -> bool:
    """No answer is a no."""
    stdout.write(question, ending=" ")
    stdout.flush()
    return sys.stdin.readline().strip().lower() in ("y", "yes", "是", "好")


def console_language() -> str:
    name = os.environ.get("LC_ALL") or os.environ.get("LANG") or locale.getlocale()[0] or ""
    return "zh-hans" if name.lower().startswith(("zh", "chinese")) else "en"


def overview() -> str:
    ours = {name: load_command_class(app, name) for name, app in get_commands().items() if app.startswith("memoryhub")}
    with translation.override(console_language()):
        lines = [f"  {name:<16}{translation.gettext(str(command.help))}" for name, command in sorted(ours.items())]
        return "\n".join([phrase("Usage: memoryhub COMMAND [--help]"), "", *lines])
