"""Lists for a number, a count or a time to an event. Each rule is a band of rows with one mean or one rate.

A search that fits such outcomes closely follows their noise. So the kernels see each row's outcome drawn part of the
way to what a boosted model expects of it. The pick counts the outcomes as the family winsorises them, and tidying
and the rules' values take them as they are.

The kernels know two losses: a mean's and a rate's. Any other is replaced by its quadratic expansion about the boosted
scores, which is a mean's loss with the Hessians for weights, as in iteratively reweighted least squares.
"""

import numpy as np

from pyweka_moea.data.dataset import Array
from pyweka_moea.encoding.training import Training
from pyweka_moea.families.family import SMOOTHING, ScalarFamily
from pyweka_moea.families.links import EXPONENTIAL, IDENTITY, Link, Targets
from pyweka_moea.learners.archive import Candidate
from pyweka_moea.learners.lists.boosting import boosted
from pyweka_moea.learners.lists.problem import ListProblem, Premises, Solution
from pyweka_moea.learners.lists.rows import RowStatistics, new_rows
from pyweka_moea.learners.lists.scoring import EXPOSURE, HITS, MEANS, RATES, UP, ListScoring
from pyweka_moea.learners.lists.settings import RuleListSettings
from pyweka_moea.learners.lists.state import Genome, new_state
from pyweka_moea.learners.lists.tasks import deciding_rules
from pyweka_moea.learners.steering import Steering
from pyweka_moea.models.band_list import BandList
from pyweka_moea.models.estimate import estimate
from pyweka_moea.models.model import Model, Rule
from pyweka_moea.models.tally import Tally

KINDS: dict[Link, int] = {IDENTITY: MEANS, EXPONENTIAL: RATES}
DENOISING = 0.5  # how far an outcome is drawn; the rest keeps in sight whatever boosting has missed
PICK_FRACTION = 0.7  # of a condition's description, as its price in the default pick
SEARCH_FRACTION = 0.7  # of that price, in the search; at the full one, small survival tables get too few rules
SEARCH_SMOOTHING = 3.0  # rows or expected events: more than a model has, or the search would chase tiny groups
LARGE_RESIDUAL = 2.0  # in root mean squares


def _rounded(amounts: Array | float) -> Array:
    """Without the last bits, which the target's unit changes, and which would send the search another way."""
    return np.asarray(amounts, np.float32).astype(np.float64)


def _expansion(link: Link, targets: Targets, scores: Array, weights: Array | None = None) -> Targets:
    """The targets of a mean that has the link's gradients at these standard scores."""
    _, gradients, (hessians,), _ = link.derivatives(targets, scores[None])
    weights = hessians if weights is None else weights
    return Targets(weights * scores - gradients, weights)


class BandProblem(ListProblem):
    def __init__(self, training: Training, steering: Steering, settings: RuleListSettings) -> None:
        super().__init__(training, steering, settings)
        assert isinstance(training.family, ScalarFamily)
        every_row = new_rows(self.screened) if self.start else self.rows
        scores = boosted(every_row, training.outcomes, training.family, self.nats)
        self.nats *= PICK_FRACTION
        self.winsorised = training.family.winsorised(training.outcomes, scores)
        self.family = family = training.family.refitted(self.winsorised, scores)
        # A rule's value comes from the outcomes as they are, so under a heavy tail each one adds that much more noise.
        self.nats += (family.weight_of_a_row() / family.refitted(training.outcomes, scores).weight_of_a_row() - 1) / 2
        self.targets = winsorised = family.targets(family.statistics(self.winsorised))
        true = family.targets(family.statistics(training.outcomes.under(scores)))
        shares = true.hits.sum(axis=1, keepdims=True) / true.weights.sum()
        smoothing = _rounded(SEARCH_SMOOTHING * family.weight_of_a_row())
        self.prior = Targets(smoothing * _rounded(shares), smoothing)
        scores = family.standard(scores)
        self.link = family.link if family.link in KINDS else IDENTITY
        if self.link is not family.link:
            winsorised = _expansion(family.link, winsorised, scores)
            true = _expansion(family.link, true, scores, winsorised.weights)
        (gradients,) = self.link.derivatives(winsorised, scores[None]).gradients  # what is expected, less the hits
        self.denoised = _rounded(winsorised.hits[0] + DENOISING * gradients)
        (hits,), exposures = true
        self.exposures = _rounded(exposures)
        self.true_rows = self.rows._replace(statistics=self._left_statistics(_rounded(hits)))
        self.rows = self.rows._replace(statistics=self._left_statistics(self.denoised))

        average = float(_rounded(hits.sum() / exposures.sum()))
        prior = smoothing * np.array([average, 1.0])
        residuals = (self.denoised - self.exposures * average) / training.weights
        large_residual = float(_rounded(LARGE_RESIDUAL * np.sqrt(np.average(residuals**2, weights=training.weights))))
        self._scoring = ListScoring(KINDS[self.link], np.zeros((0, 0)), np.zeros(0), prior, large_residual)
        self.null_cost = self._cost_of(np.zeros(len(hits), int))
        self.n_rows = float(training.weights.sum())

        start_hits = np.bincount(self.first_met, hits, len(self.start))
        start_exposures = np.bincount(self.first_met, exposures, len(self.start))
        self._keep_monotone(UP, (start_hits + SMOOTHING * average) / (start_exposures + SMOOTHING))
        self.limits = self.limits._replace(prior_hits=SMOOTHING * average, prior_weight=SMOOTHING)

    def _left_statistics(self, hits: Array) -> RowStatistics:
        columns = np.full(len(self.rows.weights), HITS, np.uint16)
        return RowStatistics(columns, hits[self.is_left], self.exposures[self.is_left])

    def _default(self) -> tuple[Array, Array]:
        return np.array([UP]), np.zeros((1, 2))

    def _deciding(self, genome: Genome) -> Array:
        """Each row's rule, with the user's first."""
        rules = self.first_met.copy()
        if len(genome.rules):
            state = new_state(self.rows, self._scoring, self.limits, len(genome.rules))
            rules[self.is_left] += deciding_rules(state, genome)
        return rules

    def _cost_of(self, rules: Array) -> float:
        """The loss of the denoised outcomes, in nats, under each rule's score as the kernels smooth it."""
        summed = Targets(np.bincount(rules, self.denoised)[None], np.bincount(rules, self.exposures))
        prior = self._scoring.prior
        smoothed = Targets(summed.hits + prior[HITS], summed.weights + prior[EXPOSURE])
        return self.link.loss(summed, self.link.best_scores(smoothed)[None])

    def _row_scores(self, rules: Array) -> Array:
        """Under the family's own loss."""
        hits = np.array([np.bincount(rules, part) for part in self.targets.hits])
        smoothed = Targets(hits + self.prior.hits, np.bincount(rules, self.targets.weights) + self.prior.weights)
        return self.family.natural(self.family.link.best_scores(smoothed))[rules]

    def scoring(self, solution: Solution) -> ListScoring:
        return self._scoring

    def scored(self, genome: Genome) -> Candidate:
        rules = self._deciding(genome)
        rows = np.bincount(rules, self.training.weights, len(self.start) + len(genome.rules) + 1)
        unexplained = self.family.nats(self.winsorised, self._row_scores(rules))
        gained = max(self.null_cost - self._cost_of(rules), 0.0)
        loss = 1 / (1 + 2 * gained / self.n_rows)  # the archive wants it between 0 and 1
        return Candidate(int(genome.sizes.sum()), loss, Solution(genome, rows[:, None], unexplained))

    def cost(self, candidate: Candidate) -> float:
        return -self.n_rows / candidate.loss / 2

    def price(self, favourite: Candidate) -> float:
        """A list leaves more variance than the boosted model, in whose nats the kernels count."""
        own = self.family.refitted(self.winsorised, self._row_scores(self._deciding(favourite.genome.genome)))
        return float(_rounded(SEARCH_FRACTION * self.nats * self.family.weight_of_a_row() / own.weight_of_a_row()))

    def model(self, solution: Solution, premises: Premises) -> Model:
        training = self.training
        rules = self._deciding(solution.genome)
        sums = training.sums(rules, len(premises))
        tally = Tally(np.arange(len(premises)), sums, rules, training.outcomes, training.family)
        return estimate(BandList(training.schema, tuple(map(Rule, premises))), tally)
