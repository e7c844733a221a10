"""Any model file must give an InputError, or a model that prints, predicts, exports, is checked and saves.

python fuzz/model_json.py -max_total_time=600
"""

import json
import sys
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["pyweka_moea.models", "pyweka_moea.checking"]):
    from specimens import TABLES, fronts

    from pyweka_moea import InputError, check, refit
    from pyweka_moea.models.storage import loads

FILES = [front.json_text() for front in fronts()]
FILES += [
    path.read_text(encoding="utf-8") for path in sorted(Path(__file__).parents[1].glob("tests/fixtures/formats/*.json"))
]
OUTPUTS = ["predicted", "probability", "rule", "points", "low", "rate", "risk_10", "reasons"]
ODD_VALUES = [None, True, 0, -1, 2, 0.5, 1e-320, 1e18, 1e308, -1e308, 10**30, "", "\0", "\ud800", [], {}, [[]], [0, 0]]


def places(value):
    """Each container in a document, with each of its keys."""
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        yield value, key
        yield from places(value[key])


def damaged(choices):
    """A sound file with a few values replaced, removed or borrowed, since random bytes are seldom JSON."""
    document = json.loads(choices.PickValueInList(FILES))
    for _ in range(choices.ConsumeIntInRange(1, 3)):
        found = list(places(document))
        (holder, key), (lender, lent) = choices.PickValueInList(found), choices.PickValueInList(found)
        action = choices.ConsumeIntInRange(0, 3)
        if action == 0:
            del holder[key]
        else:
            odd = (choices.PickValueInList(ODD_VALUES), lender[lent], choices.ConsumeRegularFloat())[action - 1]
            holder[key] = json.loads(json.dumps(odd))
    return json.dumps(document)


def uses(front, text):
    model, table = front.model_, TABLES[len(front.classes_) > 2]
    yield from (model.to_frame, model.to_pmml, lambda: front.explain(table), lambda: front.predict(table))
    yield from (lambda output=output: model.to_sql(output, "postgres") for output in OUTPUTS)
    yield from (model.bins, lambda: model.reasons(table))
    yield lambda: (str(report := check(front, table)), report.json_text(), report.html_text())
    yield lambda: refit(text, table)
    yield lambda: front.choose_threshold(recall=0.5)


def try_file(content):
    text = damaged(atheris.FuzzedDataProvider(content))
    for source in (content, text):
        try:
            front = loads(source, "model.json")
        except InputError:
            continue
        assert str(loads(front.json_text(), "the saved file")) == str(front)
        for use in uses(front, text):
            with suppress(InputError):
                use()


if __name__ == "__main__":
    atheris.Setup(sys.argv, try_file)
    atheris.Fuzz()
