import textwrap
from argparse import Namespace

from pyweka_moea.learners.parameters.declaration import parameters_of
from pyweka_moea.learners.registry import LEARNERS


def run(arguments: Namespace) -> None:
    for learner in LEARNERS:
        print(f"{', '.join(learner.aliases)}\n  {learner.settings.__doc__}")
        fixed = set.intersection(*map(set, learner.aliases.values()))
        for parameter in parameters_of(learner.settings):
            if parameter.name not in fixed:
                text = f"{parameter.full_help} Default: {parameter.spell(parameter.default) or 'none'}."
                flag = f"  --{parameter.flag}".ljust(29)
                print(textwrap.fill(text, 110, initial_indent=flag, subsequent_indent=" " * len(flag)))
        print()
