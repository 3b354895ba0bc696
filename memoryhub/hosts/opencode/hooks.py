from memoryhub.hosts.client.call import Call
from memoryhub.hosts.opencode import database

ACTIONS = "bash|write|edit|multiedit|patch|apply_patch"


class OpenCodeCall(Call):
    """OpenCode has no hook commands. Our plugin.js runs these, on Claude Code's wire."""

    hooks = {
        "start": ("start", ""),
        "prompt": ("prompt", ""),
        "subagent": ("subagent", ""),
        "before": ("before", ACTIONS),
        "after": ("after", ACTIONS),
        "stop": ("stop", ""),
    }
    log = database.DatabaseLog
    reminds_before = reports_turns = False

    def adjust(self) -> None:
        self.path = database.location()


CALL = OpenCodeCall
