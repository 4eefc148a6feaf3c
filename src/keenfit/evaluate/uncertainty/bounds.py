"""Confidence bounds from an estimate and the pulls of its independent rows or groups."""

import numpy as np
lazy from scipy.special import bdtr, ndtri, stdtr, stdtrit


def standard_error(pulls: np.ndarray) -> float:
    peak = np.abs(pulls).max() or 1.0  # squares of the pulls themselves could overflow
    return float(peak * np.sqrt(np.square(pulls / peak).sum() * len(pulls) / (len(pulls) - 1)))


def t_quantile(freedom: float, confidence: float) -> float:
    return float(stdtrit(freedom, (1 + confidence) / 2))


def wilson(share: float, trials: float, quantile: float) -> tuple[float, float]:
    """The shares from which this one lies within `quantile` of their own standard errors."""
    ratio = quantile**2 / trials
    reach = np.sqrt(ratio * share * (1 - share) + ratio**2 / 4)
    low, high = ((share + ratio / 2 + side) / (1 + ratio) for side in (-reach, reach))
    return max(0.0, min(share, low)), min(1.0, max(share, high))


def of_r2(value: float, reach: float) -> np.ndarray:
    """1 - R² is a ratio of variances, so its logarithm is nearly normal."""
    reach = min(reach / (1 - value), 700) if value < 1 else 0
    return 1 - (1 - value) * np.exp([reach, -reach])


def normal_quantile(confidence: float) -> float:
    return float(ndtri((1 + confidence) / 2))


def skewed_steps(pulls: np.ndarray, confidence: float) -> np.ndarray:
    """From a mean to its bounds, by Hall's cubic correction of the t statistic for skewness."""
    if (error := standard_error(pulls)) == 0:
        return np.zeros(2)
    skew = ((pulls / error) ** 3).sum()
    shifted = np.array([1, -1]) * t_quantile(len(pulls) - 1, confidence) - skew / 6
    root = np.cbrt(1 + skew * shifted)
    return -error * 3 * shifted / (root**2 + root + 1)  # 3 (root - 1) / skew, safe at no skew


def freedom_of(pulls: np.ndarray) -> float:
    """Satterthwaite's degrees of freedom, which are few if a few rows make most of the variance."""
    most = len(pulls) - 1
    if (error := standard_error(pulls)) == 0:
        return most
    squares = np.square(pulls / error)
    return 2 / max(len(pulls) * squares.var() / squares.sum() ** 2, 2 / most)


def t_test(
    difference: float, error: float, freedom: float, confidence: float
) -> tuple[float, float, float]:
    """The bounds, and the two-sided p-value of no difference."""
    reach = t_quantile(freedom, confidence) * error
    p_value = 2 * stdtr(freedom, -abs(difference) / error) if error else float(difference == 0)
    return difference - reach, difference + reach, float(p_value)


def with_two_disagreements(difference: float, error: float, trials: float) -> tuple[float, float]:
    """A difference of shares and its error, with one more win for each side (Bonett and Price)."""
    squares = (trials * error) ** 2 + 2 + 2 * trials * difference**2 / (trials + 2)
    return difference * trials / (trials + 2), squares**0.5 / (trials + 2)


def sign_test(wins: int, losses: int) -> float:
    """The exact two-sided p-value of a fair coin. On disagreements, it is McNemar's test."""
    return min(1.0, 2 * float(bdtr(min(wins, losses), wins + losses, 0.5)))
