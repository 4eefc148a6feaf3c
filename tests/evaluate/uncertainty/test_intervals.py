import numpy as np
import pytest
from scipy import stats
from sklearn.metrics import median_absolute_error

from keenfit import InputError, KeenfitWarning
from keenfit.evaluate.uncertainty.scored_rows import ScoredRows
from keenfit.metrics import (
    METRICS,
    confidence_interval,
    f1_score,
    get_metric,
    log_loss,
    paired_test,
)


def numbers(rng, rows):
    """Targets, and the answers of two equally good models."""
    signal = 2 * rng.normal(size=rows)
    return signal + rng.normal(size=rows), *(signal + rng.normal(0, 0.5, (2, rows)))


def chances(rng, rows, shares):
    y = rng.choice(len(shares), rows, p=shares)
    shared = 1.8 * np.eye(len(shares))[y] + rng.normal(0, 0.8, (rows, len(shares)))
    odds = np.exp(shared + rng.normal(0, 0.6, (2, *shared.shape)))
    return y, *(odds / odds.sum(axis=2, keepdims=True))


def sample(name, rng, rows, shares=(0.75, 0.25)):
    metric = get_metric(name)
    if metric.kind == "regression":
        return numbers(rng, rows)
    y, *answers = chances(rng, rows, shares)
    return y, *(answer.argmax(1) if metric.method == "predict" else answer for answer in answers)


THREE = (0.5, 0.3, 0.2)


@pytest.mark.parametrize("shares", [(0.6, 0.4), THREE])
@pytest.mark.parametrize("name", METRICS)
def test_a_pull_is_the_derivative_by_the_logarithm_of_a_weight(name, shares):
    rng, metric = np.random.default_rng(1), METRICS[name]
    y, answer, _ = sample(name, rng, 16, shares)
    if metric.method == "predict_proba" and name != "log_loss":
        answer = answer.round(1)  # ties
    weights = rng.uniform(0.5, 2, len(y))
    ((pulls, *_),) = ScoredRows(name, y, [answer], weights, None, None, None).influences(metric)
    up, down = (
        np.array([metric(y, answer, sample_weight=weights * step) for step in np.exp(steps)])
        for steps in (1e-5 * np.eye(len(y)), -1e-5 * np.eye(len(y)))
    )
    np.testing.assert_allclose(pulls, (up - down) / 2e-5, atol=1e-8)


def simulate(name, rows, shares, trials):
    """The share of intervals that hold the population's score, and of false alarms."""
    rng = np.random.default_rng(0)
    truth = get_metric(name)(*sample(name, rng, 30_000 if trials < 500 else 400_000, shares)[:2])
    covered = alarms = 0
    for _ in range(trials):
        y, first, second = sample(name, rng, rows, shares)
        estimate = confidence_interval(name, y, first, labels=range(len(shares)))
        covered += estimate.low <= truth <= estimate.high
        alarms += paired_test(name, y, first, second, labels=range(len(shares))).p_value < 0.05
    return covered / trials, alarms / trials


@pytest.mark.parametrize("name", ["rmse", "r2", "accuracy", "roc_auc"])
def test_coverage_and_false_alarms(name):
    covered, alarms = simulate(name, 100, (0.75, 0.25), 300)
    assert 0.91 < covered < 0.985
    assert alarms < 0.085


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*undefined")
@pytest.mark.parametrize("rows", [50, 300])
@pytest.mark.parametrize(
    ("name", "shares"),
    [
        *(
            (name, (0.75, 0.25))
            for name in ("mae", "log_loss", "recall", "f1", "average_precision")
        ),
        *((name, THREE) for name in ("balanced_accuracy", "f1_macro", "roc_auc_ovr")),
    ],
)
def test_coverage_of_the_other_metrics(name, shares, rows):
    covered, alarms = simulate(name, rows, shares, 600)
    assert 0.92 < covered < 0.98
    assert alarms < 0.075


@pytest.mark.slow
def test_coverage_of_a_function_of_the_users_own():
    def median_error(y, predicted):
        return np.median(np.abs(y - predicted))

    rng, truth = np.random.default_rng(0), stats.norm.ppf(0.75) * 1.25**0.5
    found = [
        confidence_interval(median_error, *numbers(rng, 80)[:2], n_resamples=300)
        for _ in range(200)
    ]
    assert 0.9 < np.mean([one.low <= truth <= one.high for one in found]) < 0.99


def test_groups_keep_the_coverage_that_repeated_rows_would_spoil():
    rng, groups = np.random.default_rng(0), np.arange(40).repeat(10)
    covered = np.zeros(2)
    for _ in range(200):
        predicted = (rng.random(40) < 0.7)[groups]
        for place, given in enumerate([None, groups]):
            estimate = confidence_interval("accuracy", np.ones(400), predicted, groups=given)
            covered[place] += estimate.low <= 0.7 <= estimate.high
    assert covered[0] / 200 < 0.7 < 0.91 < covered[1] / 200


@pytest.mark.parametrize("hits", [0, 1, 17, 30])
@pytest.mark.parametrize("name", ["accuracy", "recall"])
def test_a_plain_share_gets_wilsons_interval(name, hits):
    estimate = confidence_interval(name, [1] * 30, [1] * hits + [0] * (30 - hits), confidence=0.9)
    expected = stats.binomtest(hits, 30).proportion_ci(0.9, "wilson")
    assert (estimate.low, estimate.high) == pytest.approx(expected, abs=1e-12)


def test_a_perfect_ranking_of_few_rows_is_not_certain():
    estimate = confidence_interval("roc_auc", [0] * 20 + [1] * 4, np.arange(24))
    assert estimate.low < 0.7 < estimate.value == estimate.high == 1


def test_accuracy_is_compared_by_mcnemars_exact_test():
    first, second = [1] * 12 + [0] * 3 + [1] * 20, [0] * 12 + [1] * 3 + [1] * 20
    result = paired_test("accuracy", [1] * 35, first, second)
    assert result.p_value == pytest.approx(stats.binomtest(3, 15).pvalue)
    assert 0 < result.low < result.difference == pytest.approx(9 / 35)


def test_mean_errors_are_compared_by_the_paired_t_test():
    y, first, second = numbers(np.random.default_rng(0), 25)
    result = paired_test("mae", y, first, second)
    expected = stats.ttest_rel(np.abs(y - first), np.abs(y - second))
    assert result.p_value == pytest.approx(expected.pvalue)
    assert (result.low, result.high) == pytest.approx(expected.confidence_interval())
    assert result.to_frame()["first"].item() == pytest.approx(np.abs(y - first).mean())


@pytest.mark.parametrize("name", ["mse", "f1", "roc_auc", "log_loss"])
def test_a_model_equals_itself_and_beats_a_shuffled_copy(name):
    rng = np.random.default_rng(0)
    y, answer, _ = sample(name, rng, 200)
    assert paired_test(name, y, answer, answer).p_value == 1
    assert paired_test(name, y, answer, rng.permutation(answer)).p_value < 1e-4


def test_a_function_of_the_users_own_is_resampled_repeatably():
    y, first, _ = numbers(np.random.default_rng(0), 60)
    results = [paired_test(median_absolute_error, y, first, -y, n_resamples=39) for _ in range(2)]
    assert results[0] == results[1]
    assert results[0].low < results[0].difference < results[0].high < 0
    assert results[0].p_value == 2 / 40


def test_resamples_that_a_function_refuses_are_passed_over():
    estimate = confidence_interval(
        lambda y, chances: log_loss(y, chances), [0] * 9 + [1], [0.2] * 10, n_resamples=50
    )
    assert estimate.low == pytest.approx(estimate.value) and estimate.value < estimate.high


@pytest.mark.parametrize("name", ["f1", "average_precision", "roc_auc", "log_loss"])
def test_the_spelling_of_labels_changes_nothing(name):
    y, answer, _ = sample(name, np.random.default_rng(0), 80)
    expected, names = confidence_interval(name, y, answer), np.array(["ok", "fraud"])
    answer = names[answer] if name == "f1" else answer[:, 1]
    assert confidence_interval(name, names[y], answer, pos_label="fraud") == expected


def test_one_of_many_classes_and_rows_of_no_weight():
    y, predicted, _ = sample("f1", np.random.default_rng(0), 90, THREE)
    weights = np.arange(90) < 60
    estimate = confidence_interval(f1_score, y, predicted, pos_label=2, sample_weight=weights)
    expected = confidence_interval("f1", y[:60] == 2, predicted[:60] == 2)
    assert (estimate.low, estimate.high) == pytest.approx((expected.low, expected.high))


@pytest.mark.parametrize("name", ["rmse", "mae", "r2"])
@pytest.mark.parametrize("unit", [1e-170, 1e170])
def test_extreme_units_only_scale_the_interval(name, unit):
    y, predicted, _ = numbers(np.random.default_rng(0), 30)
    expected = confidence_interval(name, y, predicted).high * (1 if name == "r2" else unit)
    assert confidence_interval(name, y * unit, predicted * unit).high == pytest.approx(
        expected, rel=1e-12, abs=0
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(("mae", [1], [2]), "only one row"), (("roc_auc", [1, 1], [0.2, 0.4]), "no pair")],
)
def test_undefined_intervals(arguments, message):
    with pytest.warns(KeenfitWarning, match=message):
        assert np.isnan(confidence_interval(*arguments).low)


@pytest.mark.parametrize(
    ("metric", "options", "message"),
    [
        ("accuracy", {"confidence": 95}, "such as 0.95"),
        ("acuracy", {}, "Did you mean"),
        ("accuracy", {"groups": [1]}, "groups has 1"),
        ("roc_auc", {}, "column of scores for each"),
        (np.subtract, {}, "single number"),
    ],
)
def test_bad_options(metric, options, message):
    with pytest.raises(InputError, match=message):
        confidence_interval(metric, [0, 1, 2], [0, 1, 1], **options)
