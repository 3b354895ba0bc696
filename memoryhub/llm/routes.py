"""Saving settings that may name a route."""

from collections.abc import Mapping
from typing import Any

from memoryhub.accounts.callers import Caller
from memoryhub.config import store
from memoryhub.config.schema import flatten, options_of, values_of
from memoryhub.database import write_transaction
from memoryhub.phrases import phrase
from memoryhub.validation import InvalidFields
from memoryhub.workspaces.models import Workspace

from .models import Provider


def update_settings(
    caller: Caller, schema: type[store.S], changes: Mapping[str, Any], workspace: Workspace | None = None
) -> store.S:
    """As config.store.update, but a provider that is newly named must exist. An agent needs no model's name."""
    protocols, flat = dict(Provider.objects.values_list("name", "protocol")), flatten(changes)
    keys = [key for key, option in options_of(schema).items() if option.about.widget == "provider" and key in flat]
    for key in keys:
        model_key = key.replace("provider", "model").replace("Provider", "Model")
        if protocols.get(str(flat[key])) == Provider.Protocol.AGENT and not flat.get(model_key):
            flat[model_key] = Provider.Protocol.AGENT.value
    with write_transaction():
        before, saved = values_of(store.load(schema, workspace)), store.update(caller, schema, flat, workspace)
        for key in keys:
            if flat[key] and flat[key] != before[key] and flat[key] not in protocols:
                raise InvalidFields({key: phrase("There is no provider of this name. Add it under Models first.")})
    return saved
