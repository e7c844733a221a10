from argparse import Namespace

from pyweka_moea.learners.parameters.declaration import parameters_of
from pyweka_moea.learners.parameters.describing import flag_lines, reference_page
from pyweka_moea.learners.registry import LEARNERS


def run(arguments: Namespace) -> None:
    if arguments.markdown:
        print(reference_page({learner.title: parameters_of(learner.settings) for learner in LEARNERS}), end="")
        return
    for learner in LEARNERS:
        fixed = set.intersection(*map(set, learner.aliases.values()))
        free = [parameter for parameter in parameters_of(learner.settings) if parameter.name not in fixed]
        print(f"{learner.title}\n  {learner.settings.__doc__}\n{flag_lines(free)}\n")
