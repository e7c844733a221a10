"""Significance tests, with their conclusions in sentences.

`scores` always has a column for each learner, and a row for each fold or data set that they share.
"""

import itertools
import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

LEVEL = 0.05  # the default, and always the level at which a test's assumptions are checked
FEW_FIGURES = 10  # with no more than these, a test of ranks earns a caution
MOST_PERMUTED, MOST_EXACT = 13, 50  # pairs; beyond them the normal approximation is close, and far quicker


def p_text(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def corrected_p(differences: Any, test_to_train: float) -> float:
    """Of Nadeau and Bengio's corrected resampled t-test, which is Weka's. NaN with fewer than two folds."""
    from scipy.special import stdtr

    count = len(differences)
    if count < 2:
        return np.nan
    error = np.sqrt((1 / count + test_to_train) * differences.var(ddof=1))
    if error == 0:
        return float(not differences.any())
    return float(2 * stdtr(count - 1, -abs(differences.mean()) / error))


def without_noise(scores: Any) -> Any:
    """Equal figures that were summed in different orders must rank as ties."""
    scale = 10.0 ** np.ceil(np.log10(scores.abs().max(axis=1).replace(0, 1)))  # a target's unit may be tiny
    return scores.div(scale, axis=0).round(12).mul(scale, axis=0)


def _differences(one: Any, other: Any) -> Any:
    """Rounded, or equal differences of unequal figures would rank apart. Weka's own files keep six decimals."""
    scale = max(one.abs().max(), other.abs().max())
    return ((one - other) / scale).round(8).round(6)  # twice, so that noise cannot part a tie that ends in 5


def _wilcoxon_p(one: Any, other: Any) -> float:
    """The method is named, since SciPy's own choice among them differs from release to release."""
    from scipy import stats

    differences = _differences(one, other)
    has_ties = not differences.all() or differences.abs().duplicated().any()
    if has_ties and len(differences) <= MOST_PERMUTED:
        method = stats.PermutationMethod(n_resamples=2**MOST_PERMUTED)
    else:
        method = "approx" if has_ties or len(differences) > MOST_EXACT else "exact"
    return float(stats.wilcoxon(differences.to_numpy(), method=method).pvalue)


@dataclass(frozen=True)
class Chain:
    test: str
    p: float
    sentences: list[str]


def shapiro_p(figures: Any) -> float:
    """Figures that are all equal are as far from normal as can be."""
    from scipy import stats

    return 0.0 if figures.nunique() == 1 else float(stats.shapiro(figures).pvalue)


def friedman_p(scores: Any) -> float:
    from scipy import stats

    if (scores.nunique(axis=1) == 1).all():
        return 1.0
    return float(stats.friedmanchisquare(*scores.to_numpy().T).pvalue)


def _holm(p_values: Any) -> Any:
    from statsmodels.stats.multitest import multipletests

    return multipletests(p_values, method="holm")[1]


def mauchly_p(scores: Any) -> float:
    """Of Mauchly's test that all the pairs' differences vary alike, by Box's series to its second term."""
    from scipy import linalg, stats

    contrasts = scores.to_numpy() @ linalg.helmert(scores.shape[1]).T
    freedom, size = len(contrasts) - 1, contrasts.shape[1]
    covariance = np.cov(contrasts, rowvar=False)
    ratio = np.linalg.det(covariance * size / np.trace(covariance))
    factor = 1 - (2 * size**2 + size + 2) / (6 * size * freedom)
    weight = (size + 2) * (size - 1) * (size - 2) * (2 * size**3 + 6 * size**2 + 3 * size + 2) / 288
    degrees = size * (size + 1) / 2 - 1
    first, second = stats.chi2.sf(-freedom * factor * np.log(ratio), [degrees, degrees + 4])
    return float(first + weight / (freedom * size * factor) ** 2 * (second - first))


def holm_against(mean_ranks: Any, n_rows: int, control: str) -> Any:
    """Each other learner's z and p for its mean rank against the control's, and Holm's adjusted p (Demsar, 2006)."""
    import pandas as pd
    from scipy import stats

    z = (mean_ranks.drop(control) - mean_ranks[control]) / _rank_error(len(mean_ranks), n_rows)
    p = 2 * stats.norm.sf(z.abs())
    return pd.DataFrame({"z": z, "p": p, "Holm's p": _holm(p)}).sort_values("p")


def _rank_error(n_learners: int, n_rows: int) -> float:
    """The standard error of the difference between two mean ranks, if the learners are alike."""
    return float(np.sqrt(n_learners * (n_learners + 1) / (6 * n_rows)))


def nemenyi(scores: Any) -> Any:
    """Each pair's p-value."""
    import pandas as pd
    from scipy import stats

    n_rows, n_learners = scores.shape
    ranks = scores.rank(axis=1).mean().to_numpy()
    ranges = np.sqrt(2) * np.abs(ranks[:, None] - ranks) / _rank_error(n_learners, n_rows)
    return pd.DataFrame(stats.studentized_range.sf(ranges, n_learners, np.inf), scores.columns, scores.columns)


def critical_difference(n_learners: int, n_rows: int, alpha: float) -> float:
    """The least difference between two mean ranks that Nemenyi's test finds significant."""
    from scipy import stats

    return float(stats.studentized_range.isf(alpha, n_learners, np.inf) * _rank_error(n_learners, n_rows) / np.sqrt(2))


def _assumptions(scores: Any) -> tuple[bool, list[str]]:
    odd = [name for name in scores if shapiro_p(scores[name]) < LEVEL]
    if odd:
        return False, [f"Shapiro-Wilk rejects normality for {', '.join(odd)}, so ranks are compared."]
    sentences = ["Shapiro-Wilk finds no learner's figures far from normal."]
    if scores.shape[1] == 2:
        return True, sentences
    if len(scores) <= scores.shape[1]:
        return False, [*sentences, "There are too few figures to test sphericity, so ranks are compared."]
    p = mauchly_p(scores)
    if p >= LEVEL:
        return True, [*sentences, f"Mauchly's test accepts sphericity ({p_text(p)})."]
    cause = "cannot be computed" if np.isnan(p) else f"rejects sphericity ({p_text(p)})"
    return False, [*sentences, f"Mauchly's test {cause}, so ranks are compared."]


def _anova_p(scores: Any) -> float:
    """Of the learners' effect, once each row's own level is taken out."""
    from scipy import stats

    within = scores.sub(scores.mean(axis=1), axis=0).to_numpy()
    effects = within.mean(axis=0)
    n_rows, n_learners = within.shape
    ratio = n_rows * (n_rows - 1) * np.sum(effects**2) / np.sum((within - effects) ** 2)
    return float(stats.f.sf(ratio, n_learners - 1, (n_learners - 1) * (n_rows - 1)))


def _tests(scores: Any, parametric: bool) -> tuple[str, float, str, list[float]]:
    """The overall test and its p-value, then the post-hoc test and its p-value for each pair."""
    from scipy import stats

    pairs = list(itertools.combinations(scores, 2))
    columns = [scores[name] for name in scores]
    if parametric:
        raw = [stats.ttest_rel(scores[one], scores[other]).pvalue for one, other in pairs]
        return "Repeated-measures ANOVA", _anova_p(scores), "Holm-adjusted paired t-tests", list(_holm(raw))
    if len(columns) == 2:
        p = _wilcoxon_p(*columns)
        return "Wilcoxon's signed-rank test", p, "the same test", [p]
    table = nemenyi(scores)
    return "Friedman's test", friedman_p(scores), "Nemenyi's test", [table.loc[pair] for pair in pairs]


def _caveat(test: str, count: int) -> list[str]:
    if count > FEW_FIGURES or test.endswith("ANOVA"):
        return []
    rough = "gives only an approximate p-value, and " if test.startswith("Friedman") else ""
    return [f"Caution: with as few as {count} figures a learner, {test} {rough}can miss even a large difference."]


def significance_chain(scores: Any, alpha: float = LEVEL) -> Chain:
    """The procedure of Jimenez et al., Section 4.6."""
    n_rows = len(scores)
    scores = without_noise(scores.dropna(axis=1, how="all").dropna())
    if len(scores) < 3 or scores.shape[1] < 2:
        return Chain("", np.nan, ["These tests need at least two learners and three shared figures."])
    if (scores.nunique(axis=1) == 1).all():
        return Chain("", 1.0, ["All the learners have the same figures."])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # near-constant samples make the libraries chatter; their NaNs are handled
        parametric, sentences = _assumptions(scores)
        test, p, post_hoc, pair_ps = _tests(scores, parametric)
    if len(scores) < n_rows:
        sentences.insert(0, f"Of {n_rows} figures, the {len(scores)} that every learner has are compared.")
    caveat = _caveat(test, len(scores))
    if not p < alpha:
        return Chain(test, p, [*sentences, f"{test} finds no difference between the learners ({p_text(p)}).", *caveat])
    sentences.append(f"{test} finds that the learners differ ({p_text(p)}).")
    standing = (scores if parametric else scores.rank(axis=1)).mean()
    above = {name: list[str]() for name in scores}
    for pair, pair_p in zip(itertools.combinations(scores, 2), pair_ps, strict=True):
        if pair_p < alpha:
            lower, higher = sorted(pair, key=standing.get)
            above[higher].append(f"{lower} ({p_text(pair_p)})")
    found = [f"By {post_hoc}, {name} is higher than {', '.join(rest)}." for name, rest in above.items() if rest]
    return Chain(test, p, sentences + (found or [f"By {post_hoc}, no single pair differs."]) + caveat)
