"""The Viterbi search that chord recognition and key mapping share."""

import numpy as np

from oscmem.physics import kernel
from oscmem.storage.state import Array


@kernel
def find_best_path(ratings: Array, change_costs: Array) -> Array:
    """Return the state at each step that maximises the sum of `ratings` minus the costs of its changes.

    `ratings`, shape (step, state), is overwritten with path totals relative to the best path.
    """
    step_count, state_count = ratings.shape
    path = np.zeros(step_count, np.int64)
    for step in range(step_count):
        if step:
            for state in range(state_count):
                ratings[step, state] += max(ratings[step - 1, state], -change_costs[step])
        path[step] = ratings[step].argmax()
        best = ratings[step, path[step]]
        for state in range(state_count):
            ratings[step, state] -= best
    for step in range(step_count - 1, 0, -1):
        if ratings[step - 1, path[step]] > -change_costs[step]:
            path[step - 1] = path[step]
    return path
