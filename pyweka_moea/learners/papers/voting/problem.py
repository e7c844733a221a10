"""The search for voting rules as a pymoo problem, for algorithms of a user's own."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, TypeVar

import numpy as np
from pymoo.core.problem import Problem

from pyweka_moea import limits
from pyweka_moea.data.dataset import Array, checked_weights
from pyweka_moea.encoding.roles import Roles
from pyweka_moea.errors import InputError, suggestion, warn
from pyweka_moea.families.objectives.labels import LabelObjective
from pyweka_moea.formats.frames import as_table, from_xy
from pyweka_moea.formats.given import unpacked
from pyweka_moea.jit.decorators import inlined, kernel
from pyweka_moea.jit.reference import by_reference
from pyweka_moea.learners import notes
from pyweka_moea.learners.archive import Archive, Candidate
from pyweka_moea.learners.estimator import FrontClassifier
from pyweka_moea.learners.papers.estimators import VotingRulesClassifier
from pyweka_moea.learners.papers.voting.decoding import BLANK
from pyweka_moea.learners.papers.voting.genomes import Alphabet, new_alphabet, rule_set_of
from pyweka_moea.learners.papers.voting.learn import front_of, objective_on, posed
from pyweka_moea.learners.papers.voting.losses import Loss, compiled_loss, evaluate
from pyweka_moea.learners.papers.voting.scores import RowBits, Scores, add_rule, forget, new_row_bits, new_scores
from pyweka_moea.learners.papers.voting.settings import USUAL_CONDITIONS, RuleSetSettings
from pyweka_moea.learners.parameters.declaration import checked_options, function_name, parameter, parameters_of
from pyweka_moea.learners.settling import settle
from pyweka_moea.learners.threads import haltable
from pyweka_moea.models.front import steps_of

C = TypeVar("C", bound=FrontClassifier)
MEMBER, NOBODY = range(2)  # the rule set in hand, and its parent, which has no points
SIZE_COLUMNS = {"rules": 1, "conditions": 2}  # of what the kernel gives, which has the loss first


class Evaluator(NamedTuple):
    alphabet: Alphabet
    rows: RowBits
    scores: Scores


@inlined
def _keep_within(alphabet: Alphabet, rule: Array, room: int) -> int:
    """Blank the genes for which there is no room. Returns the rule's length."""
    length = 0
    for gene in range(len(rule) - 1):
        size = alphabet.conditions[alphabet.first[gene] + rule[gene]]
        if length + size > room:
            rule[gene] = alphabet.domain[gene]
        else:
            length += size
    return length


@kernel
def _evaluate_all(evaluator: Evaluator, loss: Loss, rules: Array, n_rules: Array, objectives: Array) -> None:
    evaluator = by_reference(evaluator)
    alphabet = evaluator.alphabet
    for individual in range(len(rules)):
        forget(evaluator.scores, MEMBER)
        n_conditions = 0
        n_voting = 0
        for rule in rules[individual, : n_rules[individual]]:
            if alphabet.most_conditions:
                length = _keep_within(alphabet, rule, alphabet.most_conditions - n_conditions)
                n_conditions += length
                if length == 0:
                    continue
            n_voting += 1
            add_rule(evaluator.scores, evaluator.rows, alphabet, MEMBER, NOBODY, rule, False)
        objectives[individual, 0] = evaluate(loss, evaluator.scores, evaluator.rows, MEMBER)
        objectives[individual, 1] = n_voting
        objectives[individual, 2] = n_conditions


def _listed(options: dict[str, Any], name: str) -> list[Any]:
    """An option that may have several values."""
    given = options.get(name, getattr(RuleSetSettings, name))
    values = list(given) if isinstance(given, list | tuple) else [given]
    if not values:
        raise InputError(f"{name} is an empty list; give one value or several")
    return values


def _checked_settings(options: dict[str, Any]) -> RuleSetSettings:
    known = [declared.name for declared in parameters_of(RuleSetSettings)]
    for name in options:
        if name not in known:
            raise InputError(f"RuleProblem has no option {name!r}; {suggestion(name, known)}")
    settings = RuleSetSettings(**checked_options(RuleSetSettings(**options)))
    if settings.pick == "validated":
        raise InputError("the validated pick repeats the search, so it needs one of this package's own algorithms")
    return settings


class RuleProblem(Problem):
    """Voting rules for a table, as a pymoo problem over whole numbers. Its objectives are the loss and the size.

    `objective` may be a list of losses, and `size_objective` may be ["rules", "conditions"]. The problem's objectives
    are then the losses and the sizes, in that order. A classifier's front is by the first loss and the first size.

    A genome is `max_rules` rules, each a value for every attribute in `attributes` and then a class. Its last gene
    says how many of the rules count. Fractions are rounded to the nearest whole number.

    Where rules may leave attributes out, an attribute's highest value means no condition, and the conditions that
    would pass `max_conditions` are left out too.

    The options are those of `RuleSearchClassifier`. A loss that is a function is scaled, so that it is 0 when every
    prediction is right and 1 when every one is wrong.
    """

    slot_corner = "worst"  # for EnoraSurvival

    def __init__(self, X: Any, y: Any = None, sample_weight: Any = None, **options: Any) -> None:
        losses, sizes = _listed(options, "objective"), _listed(options, "size_objective")
        if len(sizes) > 1:
            if sizes not in (["rules", "conditions"], ["conditions", "rules"]):
                raise InputError(f"several sizes must be 'rules' and 'conditions', not {sizes}")
            if options.get("max_conditions") is None:  # conditions vary only if rules may leave attributes out
                options["max_conditions"] = USUAL_CONDITIONS
        by_loss = [_checked_settings(options | {"objective": loss, "size_objective": sizes[0]}) for loss in losses]
        self._given = by_loss[0]
        X, y, sample_weight = unpacked(X, y, sample_weight)
        self._table = as_table(X)
        data, self._labels = from_xy(self._table, y, sample_weight, widen=False)
        data = checked_weights(data)
        resolved = settle(data, self._given)
        for text in notes.table_notes(data, Roles.of(self._given), resolved):
            warn(f"{data.source}: {text}")
        settings = self._settings = resolved.settings
        self._identifiers = tuple(resolved.identifiers.names)
        self._decoder, self._objective = posed(resolved.question.data, settings)
        if not self._decoder.has_choices:
            raise InputError(
                "there is nothing to search for: the table needs two classes, and an attribute that varies"
            )
        training = self._decoder.training
        self._losses = [objective_on(training, given.objective).for_search(training.class_costs) for given in by_loss]
        if len(sizes) == 1:
            sizes = ["conditions" if settings.by_conditions else "rules"]
        self._size_columns = [SIZE_COLUMNS[size] for size in sizes]
        self.max_rules = settings.most_rules(training.n_classes)
        self.attributes = [training.schema.attributes[feature.index].name for feature in training.features]
        self.n_evaluations = 0

        alphabet = new_alphabet(training, settings.most_conditions if settings.is_sparse else 0)
        rows = new_row_bits(training, self._decoder.columns, alphabet)
        scores = new_scores(rows, 2, self.max_rules, len(self.attributes))
        self._evaluator = Evaluator(alphabet, rows, scores)
        least_rules = 1 if settings.is_sparse else training.n_classes
        self._archive = Archive(least_rules, settings.most_conditions if settings.by_conditions else self.max_rules)
        self._least_loss = np.full(self._archive.most_size + 1, np.inf)  # of all that was evaluated, by size
        self._volumes: list[float] = []

        highest = np.append(alphabet.domain[:-1] - (not settings.is_sparse), training.n_classes - 1)
        limits.check_memory(32.0 * self.max_rules * len(highest), "a genome", "lower max_rules")
        upper = np.append(np.tile(highest, self.max_rules), self.max_rules)
        lower = np.append(np.zeros(len(upper) - 1, int), least_rules)
        super().__init__(n_var=len(upper), n_obj=len(losses) + len(sizes), xl=lower, xu=upper, vtype=int)

    def _split(self, genomes: Any) -> tuple[Array, Array]:
        """`rules[individual, rule, gene]` as a copy, and how many of each one's count. The kernel checks no index."""
        try:
            genomes = np.rint(np.atleast_2d(np.asarray(genomes, float)))
        except (TypeError, ValueError):
            raise InputError("genomes must be an array of numbers, such as the X of pymoo's result") from None
        if genomes.ndim != 2 or genomes.shape[1] != self.n_var or not len(genomes):
            raise InputError(f"genomes must be rows of {self.n_var} genes, and these have the shape {genomes.shape}")
        is_allowed = (genomes >= self.xl) & (genomes <= self.xu)
        if not is_allowed.all():
            row, gene = np.argwhere(~is_allowed)[0]
            bounds = f"from {self.xl[gene]:g} to {self.xu[gene]:g}"
            raise InputError(f"gene {gene} of genome {row} is {genomes[row, gene]:g}, and must be {bounds}")
        rules = genomes[:, :-1].astype(np.uint16, order="C").reshape(len(genomes), self.max_rules, -1)
        return rules, genomes[:, -1].astype(np.int64)

    def _loss_and_sizes(self, objective: LabelObjective, rules: Array, n_rules: Array) -> Array:
        objectives = np.empty((len(rules), 1 + len(SIZE_COLUMNS)))
        with compiled_loss(objective, self._evaluator.scores) as loss:
            if loss.address:
                haltable(lambda halt: _evaluate_all(self._evaluator, loss, rules, n_rules, objectives))
            else:
                _evaluate_all(self._evaluator, loss, rules, n_rules, objectives)
        return objectives

    def _evaluate(self, genomes: Array, out: dict[str, Any], *arguments: Any, **options: Any) -> None:
        rules, n_rules = self._split(genomes)
        first, *others = (self._loss_and_sizes(objective, rules, n_rules) for objective in self._losses)
        losses = first[:, 0]
        sizes = first[:, self._size_columns[0]].astype(int)
        out["F"] = np.column_stack([losses, *(other[:, 0] for other in others), first[:, self._size_columns]])
        self.n_evaluations += len(rules)
        gains = np.flatnonzero(losses < self._least_loss[sizes])
        for index in gains:
            self._least_loss[sizes[index]] = min(self._least_loss[sizes[index]], losses[index])
            self._archive.offer(Candidate(max(sizes[index], 1), losses[index], None))
        self._volumes.append(self._archive.hypervolume() if len(gains) else self._volumes[-1])

    def to_classifier(self, genomes: Any) -> VotingRulesClassifier:
        """A fitted classifier, whose front is those of the genomes that no other one dominates."""
        return self._fitted(VotingRulesClassifier(**vars(self._given)), genomes, type(self).__name__)

    def _fitted(self, classifier: C, genomes: Any, name: str) -> C:
        """The hypervolume's curve is of all that was evaluated, call by call. Its last point is of these genomes."""
        rules, n_rules = self._split(genomes)
        returned = Archive(self._archive.least_size, self._archive.most_size)
        points = self._loss_and_sizes(self._losses[0], rules, n_rules)[:, [0, self._size_columns[0]]]
        for (loss, size), genome, count in zip(points, rules, n_rules, strict=True):
            rule_set = rule_set_of(self._evaluator.alphabet, genome[:count])
            if not len(rule_set):  # with no points, the first class wins
                rule_set = np.array([[*[BLANK] * len(self.attributes), 0]])
            returned.offer(Candidate(max(int(size), 1), float(loss), rule_set))
        front = front_of(returned.front(), self._decoder, self._objective, self._settings)
        front = front.with_schema(replace(front.model_.schema, identifiers=self._identifiers))
        front.hypervolume_steps = steps_of(np.array([*self._volumes[:-1], returned.hypervolume()]))
        front.evaluations = self.n_evaluations
        front.learner = name
        front.options = {key: function_name(v) if callable(v) else v for key, v in vars(self._given).items()}
        return classifier._install_classes(front, self._table, self._labels)


@dataclass(eq=False, repr=False, kw_only=True)
class OwnSearchSettings(RuleSetSettings):
    search: Any = parameter(
        None, "choice", "A function of a RuleProblem and a seed, which returns genomes.", takes_function=True
    )


class RuleSearchClassifier(FrontClassifier, OwnSearchSettings):
    """The Pareto front of rules that vote, found by a search of your own.

    As in `RuleProblem`, `objective` and `size_objective` may be lists, and the front is by the first of each.
    """

    __module__ = "pyweka_moea"

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Give `search` the problem of these rows, and keep the front of the genomes that it returns."""
        if not callable(self.search):
            raise InputError(f"search must be a function of a RuleProblem and a seed, not {self.search!r}")
        options = {declared.name: getattr(self, declared.name) for declared in parameters_of(RuleSetSettings)}
        if options["random_state"] is None:
            options["random_state"] = int(np.random.randint(2**31))
        problem = RuleProblem(X, y, sample_weight, **options)
        genomes = self.search(problem, problem._given.seed)
        return problem._fitted(self, genomes, function_name(self.search))
