"""The learners by name. Nothing heavy is imported until one of them learns."""

import re
import shlex
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from pyweka_moea.data.dataset import Attribute, Dataset, checked_weights
from pyweka_moea.data.evidence import independent_rows
from pyweka_moea.encoding.roles import Question, Roles
from pyweka_moea.errors import InputError, option, suggestion, warn
from pyweka_moea.families.classes import REPORTING
from pyweka_moea.learners import notes
from pyweka_moea.learners.calibrating import validated_fit
from pyweka_moea.learners.cards.settings import ScorecardSettings
from pyweka_moea.learners.costs import learn_with_costs
from pyweka_moea.learners.lists.settings import RuleListSettings
from pyweka_moea.learners.papers.hider.settings import HiderSettings
from pyweka_moea.learners.papers.voting.settings import ALGORITHMS, VotingSettings
from pyweka_moea.learners.parameters.declaration import checked_options, function_name, parameters_of
from pyweka_moea.learners.parameters.settings import Settings
from pyweka_moea.learners.settling import ResolvedFit, settle
from pyweka_moea.learners.threads import limited_to
from pyweka_moea.learners.validation import FOLDS
from pyweka_moea.models.estimate import with_profiles
from pyweka_moea.models.front import Front


@dataclass(frozen=True)
class Learner:
    """`settings` is a dataclass of parameters; the module `learn` beside it has `learn(data, settings, generator)`."""

    settings: type[Settings]
    java_name: str
    aliases: dict[str, dict[str, Any]] = field(default_factory=dict)  # command-line names, and what each one sets

    @property
    def title(self) -> str:
        return ", ".join(self.aliases)

    @property
    def java_class(self) -> str:
        return f"weka.classifiers.rules.{self.java_name}"


LEARNERS = (
    Learner(RuleListSettings, "ParetoRuleList", {"rulelist": {}, "risklist": {"objective": "log_loss"}}),
    Learner(ScorecardSettings, "Scorecard", {"scorecard": {}}),
    Learner(HiderSettings, "Hider", {"hider": {}}),
    Learner(VotingSettings, "VotingRules", {name: {"algorithm": name} for name in ALGORITHMS}),
)
BY_NAME = {name: learner for learner in LEARNERS for name in learner.aliases}
DEFAULT_LEARNER = "rulelist"
BASELINES = REPORTING.peers
USUAL_LEARNERS = tuple(name for name in BY_NAME if name not in ("moead", "mode"))


def learner_of(settings: Settings) -> Learner:
    for learner in LEARNERS:
        if isinstance(settings, learner.settings):
            return learner
    raise InputError(f"{type(settings).__name__} is not one of this package's learners")


def name_of(settings: Settings) -> str:
    aliases = learner_of(settings).aliases
    fitting = [name for name, fixed in aliases.items() if all(getattr(settings, k) == v for k, v in fixed.items())]
    return max(fitting, key=lambda name: len(aliases[name]))


def words_of(text: str) -> list[str]:
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise InputError(f"cannot read {text!r}: {str(error).lower()}") from None
    if not words:
        raise InputError("a learner or filter is an empty string")
    return words


def parse_options(learner: Learner, words: Sequence[str], name: str) -> dict[str, Any]:
    """Options as `--max-rules 7`, `--max-rules=7` or Weka's `-max-rules 7`."""
    known = {p.flag: p for p in parameters_of(learner.settings)}
    options, pending = {}, list(words)
    while pending:
        word = pending.pop(0)
        flag, equals, text = word.lstrip("-").partition("=")
        flag = "random-state" if flag in ("S", "seed") else flag.replace("_", "-")
        if not word.startswith("-") or flag not in known:
            raise InputError(f"{name} has no option {word!r}; {suggestion('--' + flag, ['--' + f for f in known])}")
        if not equals and not pending:
            raise InputError(f"{name}: {word} needs a value")
        try:
            options[known[flag].name] = known[flag].parse(text if equals else pending.pop(0))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
    return options


def parse_learner(text: str, **defaults: Any) -> Settings | None:
    """The settings that a learner string names, or None if it names none of ours."""
    name, *words = words_of(text)
    by_java = [learner for learner in LEARNERS if name in (learner.java_name, learner.java_class)]
    learner = BY_NAME.get(name.lower()) or next(iter(by_java), None)
    if learner is None:
        return None
    options, fixed = parse_options(learner, words, name), learner.aliases.get(name.lower(), {})
    for key, value in fixed.items():
        if options.get(key, value) != value:
            raise InputError(f"{name} always means {key} {value}, and cannot take {options[key]}")
    known = {p.name for p in parameters_of(learner.settings)}
    settings = learner.settings(**({k: v for k, v in defaults.items() if k in known} | options | fixed))
    checked(settings)
    return settings


def parse_own_learner(text: str, **defaults: Any) -> Settings:
    settings = parse_learner(text, **defaults)
    if settings is None:
        raise InputError(f"{text!r} is not one of this package's learners")
    return settings


def checked(settings: Settings) -> Settings:
    """A validated, plain copy of a settings object or an estimator."""
    copy = learner_of(settings).settings(**checked_options(settings))
    copy._check()
    if getattr(copy, "validation", None) == 1:
        raise InputError("validation needs at least 2 folds, or 0 for none")
    return copy


def learner_text(settings: Settings) -> str:
    """The shortest learner string for these settings."""
    settings = checked(settings)
    name = name_of(settings)
    words = [name]
    for p in parameters_of(settings):
        if getattr(settings, p.name) != p.default and p.name not in BY_NAME[name].aliases[name]:
            words += [f"--{p.flag}", p.spell(getattr(settings, p.name))]
    return shlex.join(words)


def _resolved(data: Dataset, settings: Settings) -> ResolvedFit[Settings]:
    if not settings.takes("family") and data.class_attribute.kind == "numeric":
        raise InputError(
            f"{data.source}: {name_of(settings)} predicts only classes, and {data.class_attribute.name!r} is numeric; "
            f"use scorecard or rulelist, name another attribute with {option('target')}, "
            f"or read this one as labels with {option('nominal')}"
        )
    return settle(data, settings)


def settled(data: Dataset, settings: Settings) -> Settings:
    """The settings with all that they leave to the table, such as the positive class, decided by this one."""
    resolved = _resolved(data, checked(settings))
    if resolved.impossible:
        codes = {data.class_attribute.name: resolved.impossible}
        resolved.settings.special = {**(resolved.settings.special or {}), **codes}
    return resolved.settings


def _validation_wanted(question: Question, settings: Settings, figures: bool) -> int | str:
    """Validation changes a model that is read for its risks or amounts, and one that it picks."""
    asked = settings.validation
    is_shrunk = getattr(settings, "objective", None) == "log_loss" or isinstance(settings, ScorecardSettings)
    is_picked = settings.pick == "validated"
    if is_picked and asked == 0:
        raise InputError("the validated pick needs validation, which is 0")
    if is_shrunk or is_picked or question.schema.is_scalar:
        return FOLDS if asked is None else asked
    return (asked or 0) if figures else 0


def _learnt(data: Dataset, given: Settings, resolved: ResolvedFit[Settings], figures: bool) -> Front:
    settings, question, identifiers = resolved.settings, resolved.question, resolved.identifiers
    module = import_module(type(settings).__module__.rpartition(".")[0] + ".learn")
    search = partial(learn_with_costs, module.learn) if settings.costs else module.learn
    if settings.random_state is None:
        settings.random_state = int(np.random.randint(2**31))  # as in scikit-learn, `np.random.seed` decides
    with limited_to(settings.time_limit):
        if validation := _validation_wanted(question, settings, figures):
            front = validated_fit(question, settings, search, validation)
        else:
            front = search(question.data, settings, np.random.default_rng(settings.seed))
    evidence = independent_rows(question.data, Roles.of(settings).weighting, settings.group)
    front.front_ = with_profiles(front.front_, question.data, replace(question.outcomes, weights=evidence.weights))
    if identifiers.names:
        front = front.with_schema(replace(front.model_.schema, identifiers=tuple(identifiers.names)))
    front.source = "" if data.source == Dataset.source else Path(data.source).name
    front.learner = name_of(settings)
    options = checked_options(given.changed(random_state=settings.random_state, group=settings.group))
    # The number of threads never changes a model, so it must not change a model file.
    front.options = {name: function_name(v) if callable(v) else v for name, v in options.items() if name != "n_jobs"}
    return front


def learn(data: Dataset, settings: Settings, figures: bool = True) -> Front:
    """Without `figures`, a validation that cannot change the model is skipped."""
    settings = checked(settings)
    return _learnt(data, settings, _resolved(data, settings), figures)


def learn_and_note(data: Dataset, settings: Settings, said: set[str] | None = None) -> Front:
    """A fit that a user asked for. `said` collects the notes, without their numbers, that need not be given again."""

    def say(texts: Iterable[str]) -> None:
        for text in texts:
            kind = re.sub(r"(?<= )[\d.,]+", "", text)
            if said is None or kind not in said:
                warn(f"{data.source}: {text}")
            if said is not None:
                said.add(kind)

    data = checked_weights(data)
    settings = checked(settings)
    resolved = _resolved(data, settings)
    say(notes.table_notes(data, Roles.of(settings), resolved))
    front = _learnt(data, settings, resolved, figures=True)
    say(notes.giveaway_notes(resolved.question, front))
    say(notes.reversing_notes(resolved, front))
    say(notes.held_out_notes(front))
    say(notes.many_valued_notes(resolved.identifiers, front))
    say(notes.misfit_notes(resolved.question, resolved.settings, front))
    say(notes.ignored_class_notes(data, front))
    if settings.fills_every_gap:
        say(notes.lost_tick_notes(data, front))
    return front


@cache
def warm_up(text: str) -> None:
    """Load or compile a learner's kernels on a table of two rows, so that the next fit's time is its own."""
    if settings := parse_learner(text):
        attributes, column = (Attribute(name, "nominal", ("a", "b")) for name in "xy"), np.arange(2, dtype=np.int32)
        table = Dataset("", tuple(attributes), (column, column), np.ones(2))
        plain = parse_own_learner(name_of(settings))
        quick = plain.changed(**plain._quick(), n_jobs=1)
        with warnings.catch_warnings(action="ignore"):
            learn(table, quick, figures=False)
