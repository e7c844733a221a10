from argparse import Namespace
from contextlib import ExitStack

from pyweka_moea.cli.tables import read_table
from pyweka_moea.errors import InputError, suggestion
from pyweka_moea.files import check_writable, replacing
from pyweka_moea.learners.registry import BY_NAME, DEFAULT_LEARNER, learn_and_note, parse_learner, words_of
from pyweka_moea.models.storage import dumps


def run(arguments: Namespace) -> None:
    settings = parse_learner(arguments.learner or DEFAULT_LEARNER, random_state=arguments.seed)
    if settings is None:
        name = words_of(arguments.learner)[0]
        raise InputError(
            f"fit has no learner {name!r} (Weka's run in evaluate and compare); {suggestion(name, BY_NAME)}"
        )
    outputs = {arguments.output: str(arguments.output).endswith(".model"), arguments.weka_model: True}
    for_weka = {path: flag for path, flag in outputs.items() if path}
    for path in for_weka:
        check_writable(path, [arguments.data])
    data = read_table(arguments, arguments.data)
    front = learn_and_note(data, settings)
    with ExitStack() as pending:
        for path, is_weka in for_weka.items():
            if is_weka:
                from pyweka_moea.bridge.model_file import weka_model_bytes

            content = weka_model_bytes(front.model_, settings, data) if is_weka else dumps(front).encode()
            pending.enter_context(replacing(path)).write_bytes(content)
    print(front)
