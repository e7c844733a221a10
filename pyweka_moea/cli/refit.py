import sys
from argparse import Namespace

from pyweka_moea.cli.flags.fit import outcome_settings
from pyweka_moea.cli.tables import read_table
from pyweka_moea.data.dataset import Attribute, Dataset
from pyweka_moea.data.evidence import weighted_by
from pyweka_moea.encoding.roles import Roles
from pyweka_moea.errors import InputError
from pyweka_moea.files import check_writable, is_standard_stream
from pyweka_moea.models.front import Front
from pyweka_moea.refitting.refit import edited_model, file_text, from_text, is_model_file, recounted, roles_of


def _weighted(data: Dataset, arguments: Namespace) -> Dataset:
    return weighted_by(data, arguments.weight) if arguments.weight else data


def _from_model(text: str, source: str, arguments: Namespace) -> Front:
    if arguments.positive is not None or arguments.class_name is not None or outcome_settings(arguments):
        raise InputError(f"{source}: a model file says what it predicts; flags that say so are for rule text")
    model = edited_model(text, source)
    schema = model.schema
    known = [*schema.attributes, schema.target, *filter(None, [schema.span])]
    names = {attribute.name for attribute in known}
    extras = [(arguments.weight, "numeric"), (arguments.group, "string")]
    known += [Attribute(name, kind) for name, kind in extras if name and name not in names]  # type: ignore[arg-type]
    data = read_table(arguments, arguments.data, known)
    if any(attribute.name == schema.target.name for attribute in data.attributes):
        data = data.with_class(schema.target.name)
    return recounted(
        model, _weighted(data, arguments), Roles(weighting=arguments.weighting or "auto", group=arguments.group)
    )


def _from_text(text: str, source: str, arguments: Namespace) -> Front:
    given = {name: getattr(arguments, name) for name in ("positive", "weighting", "group")}
    target, roles = roles_of(text, source, **given, **outcome_settings(arguments))
    arguments.class_name = arguments.class_name or roles.event or target
    return from_text(text, source, _weighted(read_table(arguments, arguments.data), arguments), roles)


def run(arguments: Namespace) -> None:
    if is_standard_stream(arguments.rules):
        source, text = "standard input", sys.stdin.buffer.read().decode(errors="replace")
    else:
        source, text = arguments.rules, file_text(arguments.rules)
    if arguments.output:
        if arguments.output.endswith(".model"):
            raise InputError(f"{arguments.output}: refit writes a model as JSON, not for Weka")
        check_writable(arguments.output, [arguments.data, arguments.rules])
    front = (_from_model if is_model_file(text) else _from_text)(text, source, arguments)
    if arguments.output:
        front.save(arguments.output)
    if not is_standard_stream(arguments.output):
        print(front)
