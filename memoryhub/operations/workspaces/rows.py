"""Handing all that refers to one row over to another, by Django's relations, so that no model needs naming."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import ForeignKey, Model, Q, UniqueConstraint

from memoryhub.operations.workspaces import declared

_BATCH = 500


def references_to(model: type[Model]) -> list["ForeignKey[Any]"]:
    """Hidden ones too, and those of many-to-many tables."""
    found = model._meta.get_fields(include_hidden=True)
    relations = [each for each in found if each.auto_created and not each.concrete and not each.many_to_many]
    return [each.remote_field for each in relations]  # type: ignore[misc]


def unique_with(field: "ForeignKey[Any]") -> Iterator[tuple[Sequence[str], Q]]:
    """For each constraint that `field` is in: its other fields, and the rows that it holds for."""
    meta = field.model._meta
    sets = [(each.fields, each.condition or Q()) for each in meta.constraints if isinstance(each, UniqueConstraint)]
    sets += [(tuple(fields), Q()) for fields in [*meta.unique_together, *([[field.name]] if field.unique else [])]]
    return (([name for name in names if name != field.name], only) for names, only in sets if field.name in names)


def hand_over(old: Model, new: Model) -> None:
    """Call it in a transaction. `old` is left with nothing that refers to it."""
    clashes = {clash.model: clash for clash in declared.clashes()}
    for field in references_to(type(old)):
        model, clash = field.model, clashes.get(field.model)
        theirs, ours = (model._base_manager.filter(**{field.name: owner}) for owner in (old, new))
        if not theirs.exists():
            continue
        is_alike = [(clash.by, Q())] if clash and clash.by and field.name == "workspace" else []
        for names, only in [*is_alike, *unique_with(field)]:
            kept = {row[1:]: row[0] for row in ours.filter(only).values_list("pk", *names).iterator()}
            pairs = [
                (row[0], kept[row[1:]]) for row in theirs.filter(only).values_list("pk", *names) if row[1:] in kept
            ]
            for going, staying in pairs if references_to(model) or (clash and clash.combine) else ():
                other, row = theirs.get(pk=going), ours.get(pk=staying)
                if clash and clash.combine:
                    clash.combine(row, other)
                    row.save()
                hand_over(other, row)
            for start in range(0, len(pairs), _BATCH):
                theirs.filter(pk__in=[going for going, _staying in pairs[start : start + _BATCH]]).delete()
        theirs.update(**{field.name: new})
