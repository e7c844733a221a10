from argparse import Namespace

from pyweka_moea.checking.report import check, output_format
from pyweka_moea.cli.inputs import choose_as_asked, open_front
from pyweka_moea.cli.main import say
from pyweka_moea.cli.tables import read_table
from pyweka_moea.files import check_writable, is_standard_stream
from pyweka_moea.models.given import known_attributes

FLAGGED = 3  # 1 is bad input, and 2 a wrong command line


def run(arguments: Namespace) -> int:
    if arguments.output:
        output_format(arguments.output)
        check_writable(arguments.output, [arguments.model, arguments.data])
    front = open_front(arguments.model)
    saved = front.chosen
    choose_as_asked(front, arguments)
    data = read_table(arguments, arguments.data, known_attributes(front.model_.schema))
    names = ("weight", "weighting", "group", "by", "positive", "stability", "alternatives")
    report = check(front, data, **{name: getattr(arguments, name) for name in names}, random_state=arguments.seed)
    if arguments.output:
        model_file = "MODEL.json" if is_standard_stream(arguments.model) else arguments.model
        report.save(arguments.output, model_file=model_file, saved=saved)
    if not (arguments.output and is_standard_stream(arguments.output)):
        if arguments.output:
            say(f"wrote {arguments.output}")
        print(report.json_text() if arguments.json else report.text(arguments.details))
    return FLAGGED if arguments.fail_on_flags and report.flags else 0
