import sys
from argparse import Namespace
from contextlib import ExitStack
from pathlib import Path

from pyweka_moea.cli.flags.fit import outcome_settings
from pyweka_moea.cli.tables import read_table
from pyweka_moea.data.dataset import Dataset, require_nominal_class
from pyweka_moea.data.evidence import column_position, weighted_by, without
from pyweka_moea.encoding.roles import Roles
from pyweka_moea.errors import InputError, warn
from pyweka_moea.files import check_writable, is_standard_stream, replacing
from pyweka_moea.learners.notes import guessed_family_notes
from pyweka_moea.learners.parameters.settings import Settings
from pyweka_moea.learners.registry import DEFAULT_LEARNER, learn_and_note, name_of, parse_own_learner
from pyweka_moea.learners.validation import FOLDS
from pyweka_moea.models.storage import dumps
from pyweka_moea.weka.names import import_path, is_ours

Learnt = tuple[str, dict[str, bytes]]  # what to print, and each output's content


def _settings(arguments: Namespace, learner: str) -> Settings:
    arguments.horizons = arguments.horizons and sorted(set(arguments.horizons))
    of_rows = {"group": arguments.group, "weighting": arguments.weighting, "positive": arguments.positive}
    flagged = outcome_settings(arguments) | {name: value for name, value in of_rows.items() if value}
    settings = parse_own_learner(learner, random_state=arguments.seed, **flagged)
    for name, value in flagged.items():
        flag = "--" + name.removesuffix("s")
        if not settings.takes(name):
            if value != "classes":
                raise InputError(f"{name_of(settings)} predicts only classes; {flag} needs scorecard or rulelist")
        elif getattr(settings, name) != value:
            raise InputError(f"{flag} is {value!r}, and the learner's own is {getattr(settings, name)!r}")
    if name_of(settings) == "rulelist" and settings.validation is None:
        settings.validation = FOLDS
    return settings


def _table(arguments: Namespace, is_family_open: bool) -> Dataset:
    """With a note if the family was a guess. ARFF declares its kinds, and so may the user."""
    data = read_table(arguments, arguments.data)
    if arguments.weight is not None:
        data = weighted_by(data, arguments.weight)
    is_declared = ".arff" in Path(arguments.data).suffixes
    if is_family_open and not is_declared and data.class_attribute.name not in (*arguments.nominal, *arguments.numeric):
        for note in guessed_family_notes(data):
            warn(f"{data.source}: {note}")
    return data


def _fit_ours(arguments: Namespace, learner: str, for_weka: dict[str, bool]) -> Learnt:
    settings = _settings(arguments, learner)
    roles = Roles.of(settings)
    if roles.event and arguments.class_name not in (None, roles.event):
        raise InputError("with --time and --event, the event is the target; leave out --target")
    arguments.class_name = arguments.class_name or roles.event
    data = _table(arguments, getattr(settings, "family", None) == "auto" and not (roles.time or roles.exposure))
    front = learn_and_note(data, settings)
    if arguments.weight is not None:
        front.options["weight"] = arguments.weight
    contents = {}
    for path, is_weka in for_weka.items():
        if is_weka:
            from pyweka_moea.weka.model_file import weka_model_bytes

        contents[path] = weka_model_bytes(front.model_, settings, data) if is_weka else dumps(front).encode()
    return front.text(whole=arguments.front), contents


def _fit_wekas(arguments: Namespace, learner: str, for_weka: dict[str, bool]) -> Learnt:
    from pyweka_moea.weka.classifiers import java_classifier, weka_words
    from pyweka_moea.weka.instances import to_instances
    from pyweka_moea.weka.jvm import java_errors
    from pyweka_moea.weka.model_file import model_bytes

    if import_path(learner):
        raise InputError("fit takes our learners and Weka's; scikit-learn's run in evaluate and compare")
    if outcome_settings(arguments) or arguments.positive:
        raise InputError("Weka's learners go by the target's kind: --family, --positive and --time are for ours")
    classifier = java_classifier(learner)
    for path, is_weka in for_weka.items():
        if not is_weka and not is_standard_stream(path):
            raise InputError(f"{path}: one of Weka's learners is saved as Weka saves it; end the name with .model")
    if hasattr(classifier, "setSeed") and arguments.seed != 1 and "-S" not in weka_words(learner):
        classifier.setSeed(arguments.seed)
    data = _table(arguments, is_family_open=False)
    if data.class_attribute.kind != "numeric":
        require_nominal_class(data)
    if arguments.group is not None:
        column_position(data, arguments.group, "group by")
        data = without(data, arguments.group)
    with java_errors(f"{learner} failed on {arguments.data}"):
        classifier.buildClassifier(to_instances(data))
        return str(classifier.toString()).strip(), {path: model_bytes(classifier, data) for path in for_weka}


def run(arguments: Namespace) -> None:
    learner = arguments.learner or DEFAULT_LEARNER
    outputs = {arguments.output: str(arguments.output).endswith(".model"), arguments.weka_model: True}
    for_weka = {path: flag for path, flag in outputs.items() if path}
    for path in for_weka:
        check_writable(path, [arguments.data])
    text, contents = (_fit_ours if is_ours(learner) else _fit_wekas)(arguments, learner, for_weka)
    with ExitStack() as pending:
        for path, content in contents.items():
            pending.enter_context(replacing(path)).write_bytes(content)
    print(text, file=sys.stderr if any(map(is_standard_stream, contents)) else sys.stdout)
