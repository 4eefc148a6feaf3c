"""Standard errors from the Hessian at the optimum, and the summary that shows them."""

from typing import Any

import numpy as np
lazy from scipy.special import chdtrc

from keenfit.models.inputs import input_names
from keenfit.models.linear.logistic.hessians import loss_hessian
from keenfit.models.linear.logistic.objective import Frame, Objective
from keenfit.models.linear.logistic.solve import Solution
from keenfit.models.linear.logistic.training import Penalty, Training
from keenfit.models.linear.summary import Summary, wald_columns

_MOST_VARIABLES = 2048
_STATISTICS = ("rows", "log_likelihood", "null_log_likelihood", "pseudo_r2")

_WHY_NO_TESTS = {
    "penalty": "a penalty pulls the coefficients towards 0, so the usual tests would mislead. "
    "Fit with C=np.inf for them.",
    "separable": "the classes are separable, so no finite coefficients maximise the likelihood.",
    "unconverged": "the fit stopped short of the optimum.",
    "class_weight": "class weights are not counts of rows, so the usual tests would mislead. "
    "Fit without class_weight for them.",
    "size": f"they are worked out only for up to {_MOST_VARIABLES:,} coefficients.",
    "averaged": "the coefficients are an average over the folds.",
    "updated": "partial_fit keeps only an approximation of the earlier rows.",
    "absent": "one of the classes has no weight.",
}


def infer(
    training: Training, penalty: Penalty, found: Solution, reweighted: bool
) -> dict[str, Any]:
    """What `summarise` needs, as plain data. `std_error` is (columns + 1, classes - 1)."""
    rows, totals = training.rows, training.totals[training.present]
    terms, slopes = training.terms(penalty), found.plane.slopes
    paid = terms.l1 @ np.abs(slopes).sum(axis=1) + terms.l2 @ (slopes * slopes).sum(axis=1) / 2
    facts = {
        "rows": totals.sum().item(),
        "log_likelihood": float(paid - found.value) * training.weight,
        "null_log_likelihood": float(totals @ np.log(totals / totals.sum())),
    }
    facts["pseudo_r2"] = 1 - facts["log_likelihood"] / facts["null_log_likelihood"]
    obstacles = {
        "penalty": terms.penalised,
        "separable": found.separable,
        "unconverged": not found.converged,
        "class_weight": reweighted,
        "size": (rows.columns + 1) * rows.scores > _MOST_VARIABLES,
        "absent": not training.present.all(),
    }
    if reason := next((name for name, holds in obstacles.items() if holds), None):
        return facts | {"obstacle": reason}
    objective = Objective(rows, terms, found.frame)
    hessian = loss_hessian(objective, objective.variables(found.plane), rows.count)
    if rows.scores > 1:  # against the first class, whose scores are held at 0
        others = np.arange(len(hessian)) % rows.scores > 0
        hessian = hessian[np.ix_(others, others)]
    frame = Frame(training.for_user(found.plane).origin, found.frame.unit)
    std_error, rank = _std_errors(hessian * training.weight, frame)
    return facts | {"std_error": std_error, "rank": rank}


def _std_errors(hessian: np.ndarray, frame: Frame) -> tuple[np.ndarray, int]:
    """In the user's units, with NaN for what the data cannot determine; and the Hessian's rank."""
    size = len(frame.unit)
    scale = np.where(hessian.diagonal() > 0, hessian.diagonal(), 1) ** -0.5
    values, vectors = np.linalg.eigh(hessian * scale * scale[:, None])
    known = values > 1e-13 * len(values)
    # How each coefficient, and then each intercept, moves along each eigenvector.
    moves = (vectors * scale[:, None]).reshape(size, -1, len(values)) * frame.unit[:, None, None]
    moves[-1] -= np.tensordot(frame.origin, moves[:-1], 1)
    squares = moves * moves
    determined = squares[..., ~known].sum(axis=-1) < 1e-12 * squares.sum(axis=-1)
    variances = squares[..., known] @ (1 / values[known])
    return np.where(determined, np.sqrt(variances), np.nan), int(known.sum())


def summarise(model: Any, level: float) -> Summary:
    facts, classes = model.inference_, [str(label) for label in model.classes_]
    tested, first = "std_error" in facts, 0 if model.fit_intercept else 1
    names = ["intercept", *input_names(model)][first:]
    table = np.column_stack([model.intercept_, model.coef_])[:, first:]
    if len(table) == 1:
        title, columns = f"log-odds of {classes[1]} against {classes[0]}", {"term": names}
    else:
        table, shown = (table[1:] - table[0], classes[1:]) if tested else (table, classes)
        title = f"log-odds of each class against {classes[0]}" if tested else "each class's score"
        columns = {"class": [label for label in shown for _ in names], "term": names * len(shown)}
    statistics = {name: facts[name] for name in _STATISTICS if name in facts}
    numbers, notes = {"coef": table.ravel()}, []
    if tested:
        std_error = np.roll(facts["std_error"], 1, axis=0)[first:]
        numbers = wald_columns(table.ravel(), std_error.T.ravel(), level)
        statistics |= _model_tests(facts, len(table) if model.fit_intercept else None)
        if unknown := [n for n, row in zip(names, std_error, strict=True) if np.isnan(row).any()]:
            notes.append(
                f"No tests for {', '.join(unknown)}: constant, or determined by other columns."
            )
    else:
        notes.append(f"No standard errors or p-values: {_WHY_NO_TESTS[facts['obstacle']]}")
    if tested or len(table) == 1:
        odds = {"odds_ratio": "coef", "odds_lower": "lower", "odds_upper": "upper"}
        with np.errstate(over="ignore"):
            numbers |= {name: np.exp(numbers[log]) for name, log in odds.items() if log in numbers}
    return Summary(f"Logistic regression: {title}", {**columns, **numbers}, statistics, notes)


def _model_tests(facts: dict[str, Any], intercepts: int | None) -> dict[str, float]:
    """The information criteria and, if the model holds the null model, the test against that."""
    deviance, rank = -2 * facts["log_likelihood"], facts["rank"]
    tests = {"aic": deviance + 2 * rank, "bic": deviance + float(np.log(facts["rows"])) * rank}
    if intercepts is not None and rank > intercepts:
        gain = max(-2 * facts["null_log_likelihood"] - deviance, 0.0)
        tests |= {"llr": gain, "llr_p_value": float(chdtrc(rank - intercepts, gain))}
    return tests
