"""Independent readers and statistics. Takes a request as JSON on stdin, and answers in JSON."""

import json
import sys

import numpy as np
import statsmodels.api as sm
from junitparser import JUnitXml
from scipy import stats
from statsmodels.stats.multitest import multipletests


def rise_p(pairs):
    weights = np.array([1.0])
    for a, n, b, m in pairs:
        weights = np.convolve(weights, stats.hypergeom.pmf(np.arange(m + 1), n + m, a + b, m))
    return weights[sum(b for _, _, b, _ in pairs) :].sum()


def fisher(pair):
    a, n, b, m = pair
    return stats.fisher_exact([[b, m - b], [a, n - a]], alternative="greater").pvalue


def interval(clusters):
    outcomes = np.array([float(i < hits) for hits, trials in clusters for i in range(trials)])
    groups = np.array([group for group, (_, trials) in enumerate(clusters) for _ in range(trials)])
    fit = sm.OLS(outcomes, np.ones(len(outcomes))).fit(cov_type="cluster", cov_kwds={"groups": groups})
    rate, trials = outcomes.mean(), len(outcomes)
    size = min(trials, rate * (1 - rate) / fit.bse[0] ** 2)
    size *= (stats.t.ppf(0.025, trials - 1) / stats.t.ppf(0.025, len(clusters) - 1)) ** 2
    hits = size * rate
    return [stats.beta.ppf(0.025, hits, size - hits + 1), stats.beta.ppf(0.975, hits + 1, size - hits)]


def holm(values):
    return list(multipletests(values, method="holm")[1])


def junit(text):
    suites = JUnitXml.fromstring(text.encode())
    return {case.name: [[type(r).__name__, r.text] for r in case.result] for suite in suites for case in suite}


name, inputs = json.load(sys.stdin)
json.dump([globals()[name](item) for item in inputs], sys.stdout)
