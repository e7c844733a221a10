"""From what the user wrote to entrants: display names, sweeps, and which kind each learner is."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

from pyweka_moea.data.dataset import unused_name
from pyweka_moea.errors import InputError
from pyweka_moea.experiment.entrants.base import Entrant, default_name
from pyweka_moea.experiment.entrants.own import OwnEntrant
from pyweka_moea.experiment.entrants.weka import WekaEntrant
from pyweka_moea.experiment.task import Task
from pyweka_moea.learners.registry import LEARNERS, USUAL_LEARNERS, checked, learner_text, name_of, parse_learner
from pyweka_moea.weka.classifiers import learner_string
from pyweka_moea.weka.names import import_path, is_ours

MOST_LEARNERS = 1000  # room for any real sweep, while a mistyped one is refused at once
# Quoted text is matched only to be passed over.
_SWEEP = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|(?<=[\s=])\{([^{}:,'"]+(?:,[^{}:,'"]+)+)\}""")


def _split_name(text: str) -> tuple[str | None, str]:
    """The name in RIPPER=JRip. An equals sign among a learner's options gives none."""
    found = re.fullmatch(r"([^=]*[^=\s])\s*=\s*([A-Za-z_].*)", text, re.DOTALL)
    if not found or re.search(r"\s--?[A-Za-z]", found[1]) or import_path(found[1]):
        return None, text
    return found[1].strip(), found[2]


def _swept(name: str | None, text: str) -> Iterator[tuple[str | None, str]]:
    """A learner for each value in braces, as in J48 -M {2,5}. A display name gains each value."""
    sweep = next((found for found in _SWEEP.finditer(text) if found[1]), None)
    if sweep is None:
        yield name, text
        return
    for value in map(str.strip, sweep[1].split(",")):
        yield from _swept(name and f"{name} {value}", text[: sweep.start()] + value + text[sweep.end() :])


def _from_text(name: str | None, text: str, seed: int) -> Entrant:
    if found := import_path(text):
        from pyweka_moea.experiment.entrants.scikit_options import imported_estimator

        short = re.split("[.:]", found[0])[-1] + found[1]
        return _from_object(name or short, imported_estimator(*found), seed)
    if not is_ours(text):
        return WekaEntrant(name or text, text)
    return _own(name or text, parse_learner(text, random_state=seed), seed)


def _own(name: str | None, learner: Any, seed: int) -> Entrant:
    settings = checked(learner)
    if name is None:
        functions = [value.__name__ for value in vars(settings).values() if hasattr(value, "__name__")]
        name = " ".join([name_of(settings), *functions]) if functions else learner_text(settings)
    settings.random_state = seed if settings.random_state is None else settings.random_state
    if not hasattr(learner, "fit"):
        return OwnEntrant(name, settings)
    from pyweka_moea.experiment.entrants.scikit import kind_of

    return OwnEntrant(name, settings, predicts=kind_of(learner))


def _from_object(name: str | None, learner: Any, seed: int) -> Entrant:
    if isinstance(learner, tuple(ours.settings for ours in LEARNERS)):
        return _own(name, learner, seed)
    if hasattr(learner, "jobject") and hasattr(learner, "build_classifier"):
        text = learner_string(learner.jobject)
        short = re.sub(r"weka\.(?:[a-z]+\.)+", "", text)
        return _from_text(name or default_name(short, short.split()[0]), text, seed)
    if isinstance(learner, type) or not (hasattr(learner, "fit") and hasattr(learner, "get_params")):
        given = f"the class {learner.__name__}" if isinstance(learner, type) else type(learner).__name__
        raise InputError(f"a learner must be a string, or an estimator of scikit-learn's or Weka's, not {given}")
    from pyweka_moea.experiment.entrants.scikit import scikit_entrant

    return scikit_entrant(name, learner, seed)


def entrants_of(learners: Any, seed: int) -> list[Entrant]:
    """`learners` is one, a list, or a dictionary by display name. `seed` is for those that were given none."""
    if isinstance(learners, Mapping):
        named: list[tuple[str | None, Any]] = [(str(name), learner) for name, learner in learners.items()]
    else:
        listed = learners if isinstance(learners, list | tuple) else [learners]
        named = [_split_name(item) if isinstance(item, str) else (None, item) for item in listed]
    entrants: dict[str, Entrant] = {}
    for given_name, learner in named:
        for name, item in _swept(given_name, learner) if isinstance(learner, str) else [(given_name, learner)]:
            entrant = (_from_text if isinstance(item, str) else _from_object)(name, item, seed)
            unique = unused_name(entrant.name, entrants)
            entrants[unique] = replace(entrant, name=unique)
            if len(entrants) > MOST_LEARNERS:
                raise InputError(f"there are more learners than the limit of {MOST_LEARNERS:,}")
    return list(entrants.values())


def usual_entrants(task: Task, seed: int) -> list[Entrant]:
    """Ours, and Weka's baselines for what is predicted."""
    ours = ("scorecard", "rulelist") if task.schema.is_scalar else USUAL_LEARNERS
    return entrants_of((*ours, *task.schema.reporting.peers), seed)
