from collections import defaultdict

from django.db import migrations
from django.db.models import Max

from memoryhub.files import git
from memoryhub.workspaces import locations
from memoryhub.workspaces.naming import qualifiers


def learn(apps, schema_editor):
    """0.1.0 kept folders and remotes as one kind of name, and only its sessions say who worked where."""
    Workspace, Session = apps.get_model("workspaces", "Workspace"), apps.get_model("journal", "Session")
    namesakes = defaultdict(list)
    for workspace in Workspace.objects.all():
        names = list(workspace.locations.all())
        remotes = {each.key: each.label for each in names if each.key == locations.key_of("remote", each.label)}
        workspace.locations.filter(key__in=list(remotes)).update(kind="remote")
        folders = {each.key: each.label for each in names if each.key not in remotes}
        sessions = Session.objects.filter(workspace=workspace).exclude(user=None).order_by()
        worked = [*sessions.values_list("user", "cwd").annotate(Max("received_at"))]
        worked += [(workspace.created_by_id, workspace.cwd, workspace.created_at)] if workspace.created_by_id else []
        checkouts = {}
        for user, cwd, time in sorted(worked, key=lambda row: row[2]):
            around = map(locations.folder_key, (folder := locations.parse(cwd), *folder.parents))
            key = next((key for key in around if key in folders), locations.folder_key(locations.parse(workspace.cwd)))
            checkouts[user, key] = time
        for (user, key), time in checkouts.items():
            path = folders.get(key, workspace.cwd)
            is_local = path == workspace.folder
            workspace.checkouts.create(user_id=user, key=key, path=path, is_local=is_local, entered_at=time)
        _read_disk(workspace, remotes)
        namesakes[workspace.name.lower()].append((workspace, next(iter(remotes.values()), "")))
    for group in namesakes.values():
        facts = [(workspace.cwd, remote, workspace.slug) for workspace, remote in group]
        for (workspace, _remote), qualifier in zip(group, qualifiers(facts), strict=True):
            Workspace.objects.filter(pk=workspace.pk).update(qualifier=qualifier)


def _read_disk(workspace, remotes):
    """So that it is found again even if it moves before an agent next works in it."""
    repository = git.around(workspace.folder) if workspace.folder else None
    if repository and repository.tops == [workspace.folder]:
        remote = locations.plain_remote(repository.remote)
        labels = [("clone", repository.birthmark), ("remote", "" if remotes else remote)]
        for kind, label in labels + [("commit", commit) for commit in git.first_commits(repository.common).split()]:
            if label:
                workspace.locations.create(kind=kind, key=locations.key_of(kind, label), label=label)


class Migration(migrations.Migration):
    dependencies = [("workspaces", "0002_checkouts"), ("journal", "0001_initial")]
    operations = [migrations.RunPython(learn, migrations.RunPython.noop)]
