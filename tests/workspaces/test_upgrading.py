import pytest
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.utils import timezone

from memoryhub.accounts import tokens
from memoryhub.accounts.owner import owner
from memoryhub.workspaces import locations
from tests.support.api import Api, turn
from tests.workspaces.helpers import slug_of

REMOTE = "git.example.com/team/app"


@pytest.mark.slow
@pytest.mark.django_db(transaction=True)
def test_the_workspaces_of_0_1_0_get_their_checkouts(repository, django_user_model):
    boss, he, she, gone = owner().user, *map(django_user_model.objects.create_user, ("he", "she", "gone"))
    executor = MigrationExecutor(connection)
    executor.migrate([("workspaces", "0001_initial")])
    executor = MigrationExecutor(connection)
    old = executor.loader.project_state(list(executor.loader.applied_migrations)).apps

    def made(slug, name, cwd, members, worked, folder="", remote=""):
        about = {"slug": slug, "name": name, "cwd": cwd, "folder": folder, "created_by_id": members[0].pk}
        workspace = old.get_model("workspaces.Workspace").objects.create(**about)
        workspace.locations.create(key=locations.folder_key(locations.parse(cwd)), label=cwd)
        if remote:
            workspace.locations.create(key=locations.key_of("remote", remote), label=remote)
        for user in members:
            workspace.memberships.create(user_id=user.pk, role=3)
        times = dict.fromkeys(("started_at", "active_at", "received_at"), timezone.now())
        for user in worked:
            workspace.sessions.create(key=user.username, cwd=f"{cwd}/src", user_id=user.pk, **times)

    shop = repository("shop")
    made("shop", "shop", str(shop), [boss], [boss], folder=str(shop))
    made("app", "app", "/none/his/app", [he, she], [he, gone], remote=REMOTE)
    made("app-2", "app", "/none/her/app", [she], [she], remote=REMOTE)
    executor = MigrationExecutor(connection)
    executor.migrate(executor.loader.graph.leaf_nodes())

    boss, he, she, gone = (Api(tokens.issue(user, "tests")[1]) for user in (boss, he, she, gone))
    remote = f"https://{REMOTE}"
    assert [each["label"] for each in boss.items("workspaces")] == ["app (his/app)", "app (her/app)", "shop"]
    assert slug_of(boss, shop.rename(shop.with_name("storefront"))) == "shop"
    assert [slug_of(each, "/none/new", git_remote=remote) for each in (he, she)] == ["app", "app-2"]
    assert slug_of(he, "/none/his/app", git_remote="https://git.example.com/other/app") != "app"
    body = {"session": {"id": "s", "cwd": "/none/his/app", "git_remote": remote}, "turns": [turn(1)]}
    assert gone.post("ingest", body).status_code == 403
