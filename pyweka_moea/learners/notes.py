"""What a user should know about a fit's table."""

from pyweka_moea.data.dataset import MISSING, Dataset
from pyweka_moea.errors import warn
from pyweka_moea.learners.encoding.training import IDENTIFIER_MIN_VALUES
from pyweka_moea.models.schema import Schema


def note_table(data: Dataset, schema: Schema) -> None:
    if unlabelled := int((data.columns[data.class_index] == MISSING).sum()):
        warn(f"{data.source}: rows with no class were left out: {unlabelled}")
    if schema.identifiers:
        warn(f"{data.source}: left out as identifiers: {', '.join(map(repr, schema.identifiers))}")
    if len(schema.seen) == 1:
        warn(f"{data.source}: every row has the class {schema.class_names[0]!r}; is that right? See --class")
    if len(schema.seen) > max(IDENTIFIER_MIN_VALUES, len(data) / 2):
        warn(f"{data.source}: {schema.target.name!r} has {len(schema.seen)} values; is it the class? See --class")
