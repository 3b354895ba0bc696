from typing import Any

from django.utils.translation import gettext_noop

from memoryhub.commands import Command as BaseCommand
from memoryhub.knowledge.catalogue import problems, scanning
from memoryhub.knowledge.catalogue.roots import Root
from memoryhub.knowledge.models import Document, Problem
from memoryhub.phrases import phrase


class Command(BaseCommand):
    help = gettext_noop("Read every knowledge document again and rebuild the search index.")

    def handle(self, *args: Any, **options: Any) -> None:
        scanning.reindex()
        for problem in Problem.objects.all():
            self.stdout.write(f"{Root.by_key(problem.root).folder / problem.path}: {problem.cause}")
        counts = {"documents": Document.objects.count(), "problems": problems.left_out()}
        self.stdout.write(phrase("Documents indexed: %(documents)s. Files left alone: %(problems)s.", **counts))
