"""Kalman's update of a Gaussian, from one noisy measurement of one of its coordinates."""

from bearsword.support.kernels import Array, inline


@inline
def observe(mean: Array, covariance: Array, index: int, value: float, noise: float, scratch: Array) -> None:
    """With c the covariance's row `index`, and s = c[index] + noise: m += c·(value - m[index])/s and C -= c·cᵀ/s."""
    variance, innovation = covariance[index, index] + noise, value - mean[index]
    for row in range(len(mean)):
        scratch[row] = covariance[index, row]
    for row in range(len(mean)):
        gain = scratch[row] / variance
        mean[row] += gain * innovation
        for column in range(len(mean)):
            covariance[row, column] -= gain * scratch[column]
