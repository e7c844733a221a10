"""Any text must give a model whose print reads back, or an InputError.

python fuzz/rule_text.py -max_total_time=600
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(
    include=["pyweka_moea.parsing", "pyweka_moea.structure.spelling", "pyweka_moea.models"]
):
    from specimens import OTHER_TEXTS, TABLES, TEXTS, THRESHOLDS, fronts

    from pyweka_moea import InputError, refit


def try_text(content):
    for table in TABLES:
        try:
            model = refit(content.decode(errors="replace") + "\n", table).model_
        except InputError:
            continue
        again = refit(str(model), table).model_
        assert not model.schema.has_classes or (again.predict(table) == model.predict(table)).all(), str(model)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        seeds = [*TEXTS, *OTHER_TEXTS, *map("{}\n{}".format, TEXTS, THRESHOLDS), *map(str, fronts())]
        for number, text in enumerate(seeds):
            Path(corpus, str(number)).write_text(text, encoding="utf-8")
        atheris.Setup([*sys.argv, corpus], try_text)
        atheris.Fuzz()
