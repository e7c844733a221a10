from argparse import Namespace

from pyweka_moea.learners.parameters.declaration import parameters_of
from pyweka_moea.learners.parameters.describing import flag_lines
from pyweka_moea.learners.registry import LEARNERS


def run(arguments: Namespace) -> None:
    for learner in LEARNERS:
        fixed = set.intersection(*map(set, learner.aliases.values()))
        free = [parameter for parameter in parameters_of(learner.settings) if parameter.name not in fixed]
        print(f"{', '.join(learner.aliases)}\n  {learner.settings.__doc__}\n{flag_lines(free)}\n")
