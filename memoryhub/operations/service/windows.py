import getpass
import os
from pathlib import Path
from subprocess import list2cmdline
from xml.sax.saxutils import escape

from memoryhub.operations.service.manager import Manager, run, succeeds

# By default a task ends after three days, does not run on battery, and has a low priority.
TASK = """\
<?xml version="1.0" encoding="UTF-16"?>
<Task version="1.2" xmlns="http://schemas.microsoft.com/windows/2004/02/mit/task">
  <RegistrationInfo><Description>{mark}</Description></RegistrationInfo>
  <Triggers><LogonTrigger><Enabled>true</Enabled><UserId>{user}</UserId></LogonTrigger></Triggers>
  <Principals>
    <Principal id="User">
      <UserId>{user}</UserId><LogonType>InteractiveToken</LogonType><RunLevel>LeastPrivilege</RunLevel>
    </Principal>
  </Principals>
  <Settings>
    <MultipleInstancesPolicy>IgnoreNew</MultipleInstancesPolicy>
    <DisallowStartIfOnBatteries>false</DisallowStartIfOnBatteries>
    <StopIfGoingOnBatteries>false</StopIfGoingOnBatteries>
    <ExecutionTimeLimit>PT0S</ExecutionTimeLimit>
    <Priority>5</Priority>
  </Settings>
  <Actions Context="User"><Exec><Command>{program}</Command><Arguments>{arguments}</Arguments></Exec></Actions>
</Task>
"""


class LogonTask(Manager):
    """A task for one user's logon needs no administrator, unlike `schtasks /sc onlogon`."""

    encoding = "utf-16"

    @property
    def path(self) -> Path:
        return Path.home() / "AppData/Local/memoryhub-task.xml"

    @property
    def _name(self) -> str:
        return f"memoryhub-{getpass.getuser()}"  # all users' tasks are in one folder

    def describe(self, words: list[str], mark: str) -> str:
        values = {
            "mark": mark,
            "user": "\\".join(filter(None, [os.environ.get("USERDOMAIN"), getpass.getuser()])),
            "program": list2cmdline([Path(words[0]).with_name("pythonw.exe")]),  # it opens no console window
            "arguments": list2cmdline(words[1:]),
        }
        return TASK.format_map({name: escape(value) for name, value in values.items()})

    def register(self) -> None:
        run("schtasks", "/create", "/tn", self._name, "/xml", str(self.path), "/f")

    def start(self) -> None:
        succeeds("schtasks", "/end", "/tn", self._name)
        run("schtasks", "/run", "/tn", self._name)

    def unregister(self) -> None:
        if self.is_registered():
            succeeds("schtasks", "/end", "/tn", self._name)
            run("schtasks", "/delete", "/tn", self._name, "/f")

    def is_registered(self) -> bool:
        return succeeds("schtasks", "/query", "/tn", self._name)
