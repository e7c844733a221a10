"""From what the user wrote to entrants: display names, sweeps, and which kind each learner is."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pyweka_moea.data.dataset import unused_name
from pyweka_moea.errors import InputError, warn
from pyweka_moea.experiment.entrants.base import Entrant, default_name
from pyweka_moea.experiment.entrants.weka import WekaEntrant
from pyweka_moea.experiment.subject import Subject
from pyweka_moea.learners.notes import note_table
from pyweka_moea.learners.registry import LEARNERS, learner_text, parse_learner
from pyweka_moea.weka.classifiers import learner_string
from pyweka_moea.weka.names import import_path, is_ours

MOST_LEARNERS = 1000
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
    settings: Any = parse_learner(text, random_state=seed)
    settings.random_state = seed if settings.random_state is None else settings.random_state
    return WekaEntrant(name or text, learner_text(settings))


def _from_object(name: str | None, learner: Any, seed: int) -> Entrant:
    if isinstance(learner, tuple(ours.settings for ours in LEARNERS)):
        return _from_text(name, learner_text(learner), seed)
    if hasattr(learner, "jobject") and hasattr(learner, "build_classifier"):
        text = learner_string(learner.jobject)
        short = re.sub(r"weka\.(?:[a-z]+\.)+", "", text)
        return _from_text(name or default_name(short, short.split()[0]), text, seed)
    if isinstance(learner, type) or not (hasattr(learner, "fit") and hasattr(learner, "get_params")):
        given = f"the class {learner.__name__}" if isinstance(learner, type) else type(learner).__name__
        raise InputError(f"a learner must be a string, or a classifier of scikit-learn's or Weka's, not {given}")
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


def our_learners(entrants: Sequence[Entrant]) -> list[str]:
    return [entrant.text for entrant in entrants if isinstance(entrant, WekaEntrant) and is_ours(entrant.text)]


def note_tables(subjects: Sequence[Subject], entrants: Sequence[Entrant]) -> None:
    """Fits on folds are silent, so each table gets its notes here, but for columns that the user has dealt with."""
    ours: list[Any] = [parse_learner(text) for text in our_learners(entrants)]
    excluded = [name for settings in ours for name in (*(settings.exclude or ()), settings.group)]
    if subjects[0].group is None and (group := next((settings.group for settings in ours if settings.group), None)):
        warn(f"a learner groups by {group!r}, but the folds do not; give --group (group=) to the comparison itself")
    for subject in subjects:
        note_table(subject.data.take(slice(subject.n_training)), [subject.group, *excluded])
