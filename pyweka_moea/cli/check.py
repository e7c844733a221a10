from argparse import Namespace

from pyweka_moea.checking.report import check, output_format
from pyweka_moea.cli.inputs import read_front
from pyweka_moea.cli.main import say
from pyweka_moea.cli.tables import read_table
from pyweka_moea.files import check_writable, is_standard_stream


def run(arguments: Namespace) -> None:
    if arguments.output:
        output_format(arguments.output)
        check_writable(arguments.output, [arguments.model, arguments.data])
    front = read_front(arguments)
    schema = front.model_.schema
    data = read_table(arguments, arguments.data, [*schema.attributes, schema.target])
    report = check(front, data, positive=arguments.positive, stability=arguments.stability, random_state=arguments.seed)
    if arguments.output:
        report.save(arguments.output)
        if is_standard_stream(arguments.output):
            return
        say(f"wrote {arguments.output}")
    print(report.json_text() if arguments.json else report)
