"""A competitive Lotka-Volterra system of four species that is chaotic and bounded (Vano et al. 2006).

    N_i' = r_i N_i (1 - sum_j A_ij N_j)

It is integrated in log N by the midpoint rule, so every population stays positive. The dominant period is
about 33 time units.
"""

import math

GROWTH_RATES = (1.0, 0.72, 1.53, 1.27)
"""r."""
COMPETITION_MATRIX = (
    (1.0, 1.09, 1.52, 0.0),
    (0.0, 1.0, 0.44, 1.36),
    (2.33, 0.0, 1.0, 0.47),
    (1.21, 0.51, 0.35, 1.0),
)
"""A."""
EQUILIBRIUM = (0.3013, 0.4586, 0.1307, 0.3557)
"""The unstable equilibrium, which is also each population's long-run mean."""


def _apply_growth(populations: list[float], rate_populations: list[float], elapsed: float) -> list[float]:
    """Grow `populations` for `elapsed`, at the per-capita rates that hold at `rate_populations`."""
    n1, n2, n3, n4 = rate_populations
    return [
        population * math.exp(elapsed * rate * (1 - a1 * n1 - a2 * n2 - a3 * n3 - a4 * n4))
        for population, rate, (a1, a2, a3, a4) in zip(
            populations, GROWTH_RATES, COMPETITION_MATRIX, strict=True
        )
    ]


def advance_populations(populations: list[float], elapsed: float) -> list[float]:
    """Return the four populations after one step of `elapsed` time units, which should be at most 0.5."""
    midpoint = _apply_growth(populations, populations, elapsed / 2)
    return _apply_growth(populations, midpoint, elapsed)
