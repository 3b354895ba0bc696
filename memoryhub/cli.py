"""The `memoryhub` command, which `manage.py` runs too."""

import gc
import io
import os
import sys


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace", line_buffering=True)
    # Not setdefault: the shell may be set up for the user's own Django project.
    os.environ["DJANGO_SETTINGS_MODULE"] = "memoryhub.settings"

    gc.disable()  # loading makes no garbage, and looking for it would add a fifth to the time
    import django
    from django.core.management import execute_from_command_line

    from memoryhub import __version__
    from memoryhub.commands import overview

    arguments = sys.argv[1:]
    if arguments in (["--version"], ["version"]):
        print(__version__)
        return
    django.setup()
    gc.freeze()
    gc.enable()
    if arguments in ([], ["help"], ["--help"], ["-h"]):
        print(overview())
    else:
        execute_from_command_line(["memoryhub", *arguments])
