"""Any text must give a model whose print reads back, or an InputError.

python fuzz/rule_text.py -max_total_time=600
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["pyweka_moea.text", "pyweka_moea.structure.spelling", "pyweka_moea.checking"]):
    from specimens import TABLES, TEXTS, THRESHOLDS, fronts

    from pyweka_moea import InputError
    from pyweka_moea.checking.refitting import from_text


def try_text(content):
    for table in TABLES:
        try:
            model = from_text(content.decode(errors="replace"), "rules", table).model_
        except InputError:
            continue
        again = from_text(str(model), "its print", table)
        assert (again.predict(table) == model.predict(table)).all()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        seeds = [*TEXTS, *map("{}\n{}".format, TEXTS, THRESHOLDS), *map(str, fronts())]
        for number, text in enumerate(seeds):
            Path(corpus, str(number)).write_text(text, encoding="utf-8")
        atheris.Setup([*sys.argv, corpus], try_text)
        atheris.Fuzz()
