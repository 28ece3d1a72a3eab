"""The Kalman filter of both followers: a value that changes linearly, with a slope that is a random walk."""

from typing import NamedTuple

from oscmem.storage.stored_types import declare_stored_class


@declare_stored_class(
    "line_estimate",
    {
        "value": "value",
        "slope": "slope",
        "value_variance": "value_variance",
        "covariance": "covariance",
        "slope_variance": "slope_variance",
    },
)
class LineEstimate(NamedTuple):
    value: float
    slope: float
    value_variance: float
    covariance: float
    slope_variance: float

    def predict_ahead(self, distance: float, process_noise: float) -> LineEstimate:
        """Return the estimate `distance` further on. The slope gains variance `process_noise` per unit."""
        value, slope, value_variance, covariance, slope_variance = self
        added_variance = process_noise * distance
        return LineEstimate(
            value + slope * distance,
            slope,
            value_variance + distance * (2 * covariance + distance * (slope_variance + added_variance / 3)),
            covariance + distance * (slope_variance + added_variance / 2),
            slope_variance + added_variance,
        )

    def apply_measurement(self, measured_value: float, measurement_variance: float) -> LineEstimate:
        """Return the estimate after a measurement of the value."""
        value, slope, value_variance, covariance, slope_variance = self
        residual, residual_variance = measured_value - value, value_variance + measurement_variance
        return LineEstimate(
            value + residual * value_variance / residual_variance,
            slope + residual * covariance / residual_variance,
            value_variance * measurement_variance / residual_variance,
            covariance * measurement_variance / residual_variance,
            max(0.0, slope_variance - covariance * covariance / residual_variance),
        )
