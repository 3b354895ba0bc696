from dataclasses import dataclass, field

from django.core.management.base import OutputWrapper

from memoryhub import commands


@dataclass
class Console:
    stdout: OutputWrapper
    stderr: OutputWrapper
    yes: bool
    problems: list[str] = field(default_factory=list)

    def say(self, *lines: str) -> None:
        for line in lines:
            self.stdout.write(line or "\n")

    def show(self, title: str, items: list[str]) -> None:
        if items:
            self.say(title, *(f"  {item}" for item in items), "")

    def agrees(self, question: str) -> bool:
        return self.yes or commands.agrees(self.stdout, question)

    def complain(self, problem: str) -> None:
        """The rest goes on, and the command fails at its end."""
        self.problems.append(problem)
        self.stderr.write(problem)
