import sys
from argparse import Namespace

from pyweka_moea.checking.refitting import edited_model, file_text, from_text, is_model_file, recounted
from pyweka_moea.cli.tables import read_table
from pyweka_moea.errors import InputError
from pyweka_moea.files import check_writable, is_standard_stream


def run(arguments: Namespace) -> None:
    if is_standard_stream(arguments.rules):
        source, text = "standard input", sys.stdin.buffer.read().decode(errors="replace")
    else:
        source, text = arguments.rules, file_text(arguments.rules)
    if arguments.output:
        if arguments.output.endswith(".model"):
            raise InputError(f"{arguments.output}: refit writes a model as JSON, not for Weka")
        check_writable(arguments.output, [arguments.data, arguments.rules])
    if is_model_file(text):
        if arguments.positive is not None or arguments.class_name is not None:
            raise InputError(f"{source}: a model file names its own classes; --class and --positive are for rule text")
        model = edited_model(text, source)
        front = recounted(model, read_table(arguments, arguments.data, [*model.schema.attributes, model.schema.target]))
    else:
        front = from_text(text, source, read_table(arguments, arguments.data), arguments.positive)
    if arguments.output:
        front.save(arguments.output)
    if not is_standard_stream(arguments.output):
        print(front.model_)
