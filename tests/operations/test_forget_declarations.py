from collections import defaultdict

from django.apps import apps
from django.db import models

from memoryhub import plugins
from memoryhub.operations.forget import stored

# Text and JSON columns that hold nothing a user or an agent said: our own words, ids and hashes. Also names that things
# are found by, and settings, which forget/unreachable.py reports. A field with choices needs no mention.
OURS = {
    "accounts.Token": "name digest hint",
    "accounts.LoginLink": "digest",
    "accounts.LoginFailure": "source",
    "workspaces.Workspace": "slug name qualifier cwd folder",
    "workspaces.Checkout": "key path",
    "workspaces.FormerSlug": "slug",
    "workspaces.Withheld": "digest",
    "workspaces.Location": "key label",
    "config.Overrides": "schema values",
    "config.Change": "schema key",
    "config.Fingerprint": "salt digest",
    "jobs.Job": "kind key lane payload claim",
    "journal.Session": "key host parent import_digest",
    "journal.Event": "kind call_id meta",
    "journal.Turn": "outcome mark",
    "journal.Cursor": "plugin",
    "journal.Tombstone": "digest",
    "store.Version": "area path text",  # these go with their folder
    "store.Source": "area path session kind",
    "llm.Provider": "name base_url sealed_key key_variable sealed_headers preset_name known_models",
    "llm.Task": "key",
    "llm.Call": "plugin purpose provider model question",
    "review.Proposal": "plugin base_revision made_by",
    "memory.LogCursor": "prefix_hash",
    "receipts.Receipt": "session event sent notes quoted",
    "receipts.Delivery": "session key",
    "memory.RecallCase": "session",
    "knowledge.Catalogue": "epoch embedder",
    "knowledge.Document": "root path slug kind session supersedes",  # read again from the file
    "knowledge.Failure": "signature causes fix",  # digests, and places in the journal
    "knowledge.Dismissal": "signature",
    "knowledge.Problem": "root path",
    "knowledge.Capture": "parts source written",
    "knowledge.Announcement": "session_digest",
    "operations.Erasure": "stored_changes",
    "operations.Archive": "path",
    "operations.RequestTally": "route status",
}


def test_every_text_column_is_declared_for_forgetting_or_known_to_be_ours():
    """If this fails, name the column in a `Rows`: in the plugin's `rows`, or in operations/forget/stored.py."""
    declared = defaultdict(set)
    for rows in [*stored.ROWS, *(rows for plugin in plugins.installed() for rows in plugin.rows)]:
        declared[rows.model._meta.concrete_model] |= rows.columns
    undeclared = {
        f"{model._meta.label}.{field.name}"
        for model in apps.get_models()
        if model.__module__.startswith("memoryhub.") and not model._meta.proxy
        for field in model._meta.concrete_fields
        if isinstance(field, models.CharField | models.TextField | models.JSONField)
        and not field.choices
        and field.name not in declared[model]
    }
    assert undeclared == {f"{label}.{name}" for label, names in OURS.items() for name in names.split()}


def test_every_plugin_that_proposes_declares_its_proposals_text():
    for plugin in (plugin for plugin in plugins.installed() if plugin.review):
        assert any(rows.model._meta.label == "review.Proposal" and "content" in rows.columns for rows in plugin.rows)
