"""Whether the figures that `fit` states hold on new rows. Each fit takes a sample, and is judged on the other rows."""

import time
import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
from common import RISK_NINE, paths, run_parts, show, table

from pyweka_moea import InputWarning, check
from pyweka_moea.learners.registry import learn, parse_learner, warm_up
from pyweka_moea.metrics.intervals import wilson_interval
from pyweka_moea.metrics.reporting import figures_of

LEARNERS = ("scorecard", "risklist")
SAMPLES = {300: 6, 1000: 4, 3000: 3}  # how many are drawn of each size, from each table
MOST_NEW_ROWS = 10_000
FEWEST_BAND_ROWS = 30  # new ones, by which to judge a band


def split(data, n_rows, seed):
    order = np.random.default_rng([seed, n_rows, len(data)]).permutation(len(data))
    return data.take(order[:n_rows]), data.take(order[n_rows : n_rows + MOST_NEW_ROWS])


def fits(data, learner, **options):
    """The default fit, the same with no validation, and the CPU seconds of each."""
    warm_up(learner)
    fronts, seconds = [], []
    for validation in ({}, {"validation": 0}):
        start = time.process_time()
        fronts.append(learn(data, parse_learner(learner, n_jobs=1, **options | validation)))
        seconds.append(time.process_time() - start)
    return *fronts, *seconds


def truth(model, new):
    outcomes, _ = model.schema.outcomes(new)
    schema = model.schema
    return figures_of(
        schema.reporting, outcomes, model.distribution(new), positive=schema.positive, horizons=schema.horizons
    )


def hits_of(model, rows):
    return model.schema.outcomes(rows)[0].values == model.schema.positive


def band_results(model, new):
    """For each band of a list: whether its interval holds the new rows' rate, and its width over Wilson's."""
    bands = model.keys(*model.columns(new))
    hits = hits_of(model, new)
    for position, rule in enumerate(model.rules):
        if np.count_nonzero(bands == position) >= FEWEST_BAND_ROWS:
            low, high = model.interval(position)
            plain = np.ptp(wilson_interval(rule.counts[model.schema.positive], sum(rule.counts)))
            yield low <= hits[bands == position].mean() <= high, (high - low) / plain


def doubling_is_flagged(front, new):
    """Of the list's largest band whose rate can double."""
    model = front.model_
    bands = model.keys(*model.columns(new))
    hits = hits_of(model, new)
    events = np.bincount(bands, hits, model.n_rules)
    events[2 * events > np.bincount(bands, minlength=model.n_rules)] = 0
    if events.max() < FEWEST_BAND_ROWS:
        return np.nan
    band = events.argmax()
    classes = new.columns[-1].copy()
    classes[np.flatnonzero((bands == band) & ~hits)[: int(events[band])]] = classes[hits][0]
    return float(check(front, replace(new, columns=(*new.columns[:-1], classes))).rules["flagged"].iloc[band])


def risk_record(learner, sample, new):
    front, plain, seconds, plain_seconds = fits(sample, learner)
    true, unshrunk = truth(front.model_, new), truth(plain.model_, new)
    record = {
        "slope": true["calibration_slope"],
        "unshrunk slope": unshrunk["calibration_slope"],
        "log-loss": true["log_loss"],
        "unshrunk log-loss": unshrunk["log_loss"],
        "stated - true ROC": front.held_out_["roc_area"] - true["roc_area"],
        "training - true ROC": truth(plain.model_, sample)["roc_area"] - true["roc_area"],
        "flagged": list(check(front, new).rules["flagged"]),
        "seconds": seconds,
        "plain seconds": plain_seconds,
    }
    if learner == "risklist":
        bands = list(band_results(front.model_, new))
        record |= {"covers": [band[0] for band in bands], "widths": [band[1] for band in bands]}
        record["doubled flagged"] = doubling_is_flagged(front, new)
    for name, fitted in (("recall", front), ("recall set on training", plain)):
        model = fitted.choose_threshold(recall=0.9).model_
        record[name] = np.mean(model.decide(model.distribution(new))[hits_of(model, new)] == model.schema.positive)
    return record | {"stated recall": front.held_out_["recall"]}


def risks(folder, learner):
    """Slopes and widths are medians, and the rest are means; CPU is with validation over without."""
    records = [
        {"rows": n_rows} | risk_record(learner, *split(table(path), n_rows, seed))
        for path in paths(folder, RISK_NINE)
        for n_rows, n_samples in SAMPLES.items()
        for seed in range(n_samples * (len(table(path)) >= n_rows + 1000))
    ]
    groups = (
        pd.DataFrame(records)
        .reindex(columns=sorted({"covers", "widths", "doubled flagged"}.union(*records)))
        .groupby("rows")
    )

    def pooled(name, summary):
        return groups[name].agg(lambda lists: summary(lists.explode().dropna().astype(float)))

    show(groups[["slope", "unshrunk slope"]].median().join(groups[["log-loss", "unshrunk log-loss"]].mean()), 4)
    show(
        groups[
            ["stated - true ROC", "training - true ROC", "recall", "stated recall", "recall set on training"]
        ].mean(),
        4,
    )
    bands = {
        "covers": pooled("covers", pd.Series.mean),
        "median width": pooled("widths", pd.Series.median),
        "mean width": pooled("widths", pd.Series.mean),
        "flagged": pooled("flagged", pd.Series.mean),
        "doubled flagged": groups["doubled flagged"].mean(),
        "CPU": groups["seconds"].sum() / groups["plain seconds"].sum(),
    }
    show(pd.DataFrame(bands), 3)


def cards(folder):
    """Scorecards on the risk nine."""
    risks(folder, "scorecard")


def lists(folder):
    """Risk lists on the risk nine."""
    risks(folder, "risklist")


if __name__ == "__main__":
    warnings.simplefilter("ignore", InputWarning)
    run_parts(__doc__, {"cards": cards, "lists": lists})
