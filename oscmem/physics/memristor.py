"""The memristor model that every network uses, in reduced units (R_on = 1).

    M = x + r (1 - x)      G = 1 / M      dx = mobility I dt, with x clamped to [0, 1]
    I = G V + k (V - u)    tau du/dt = V - u

x is the charge that has passed and r = R_off / R_on. Gale et al. do not print their fitted curve, so a
memristance that is linear in x (Strukov's model) is our assumption. The second term of I is our model of
the spike that they describe: a step dV gives k dV exp(-t / tau), so a step repeated within tau gives a
smaller spike and a reversed step a larger one.
"""

import math

from oscmem.physics import kernel_subroutine
from oscmem.storage.state import Array

OFF_RATIO = 16.0
"""r = R_off / R_on."""
G_OFF = 1 / OFF_RATIO
RELAXATION_FACTORS = (0.25, 0.5)
"""The factors on a junction's conductance one and two notes after it fired (Gale et al.)."""


@kernel_subroutine
def compute_conductance[Value: (float, Array)](charge: Value) -> Value:
    """Return G, from `G_OFF` to 1, for a `charge` x from 0 to 1."""
    return 1 / (charge + OFF_RATIO * (1 - charge))


@kernel_subroutine
def compute_weight[Value: (float, Array)](charge: Value) -> Value:
    """Return the conductance above the off state, which is 0 for an uncharged junction."""
    return compute_conductance(charge) - G_OFF


@kernel_subroutine
def apply_drift(charge: float, charge_delta: float) -> float:
    """Return `charge + charge_delta`, clamped to [0, 1]."""
    return min(1.0, max(0.0, charge + charge_delta))


@kernel_subroutine
def compute_current(charge: float, voltage: float, settled_voltage: float, spike_gain: float) -> float:
    """Return I. `settled_voltage` is u, the low-pass filtered `voltage`, and `spike_gain` is k."""
    return compute_conductance(charge) * voltage + spike_gain * (voltage - settled_voltage)


@kernel_subroutine
def compute_settling_fraction(elapsed: float, tau: float) -> float:
    """Return the fraction of V - u that decays in `elapsed` at constant V. `tau` has the same unit."""
    return -math.expm1(-elapsed / tau)
