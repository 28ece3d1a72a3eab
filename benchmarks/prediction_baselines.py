"""The baselines of the prediction benchmark. A line is a list of indices into the corpus's pitch alphabet.

Like IDyOM, they are given the alphabet in advance, whereas our model predicts over all 128 pitches.
"""

from collections import Counter
from functools import cached_property

import numpy as np

ENTROPY_BIAS = 7
"""IDyOM's exponent for weighting its two memories by their entropies."""
TUNED_WEIGHTS = (0.4, 0.5)
"""Fixed exponents for the long- and short-term memories, chosen on the training set."""
_LINE_START = -1


def compute_markov_bits(training_lines, test_lines, alphabet_size):
    """Return each test note's bits under a first-order chain with Witten-Bell interpolation."""
    counts, start = np.zeros((alphabet_size + 1, alphabet_size)), alphabet_size
    for line in training_lines:
        np.add.at(counts, ([start, *line[:-1]], line), 1)
    frequencies = (counts.sum(axis=0) + 0.5) / (counts.sum() + 0.5 * alphabet_size)
    type_counts = np.maximum(1, (counts > 0).sum(axis=1, keepdims=True))
    probabilities = (counts + type_counts * frequencies) / (counts.sum(axis=1, keepdims=True) + type_counts)
    return -np.log2(np.concatenate([probabilities[[start, *line[:-1]], line] for line in test_lines]))


class _PpmNode:
    """The indices in `text` that follow one context of length `order`. Children are built on demand."""

    def __init__(self, text, indices, order):
        self.text, self.indices, self.order, self._children = text, indices, order, None
        self.counts = Counter(text[index] for index in indices)

    def get_child(self, symbol):
        """Return the node of this context preceded by `symbol`, or None if that never occurs."""
        if self._children is None:
            self._children = {}
            for index in self.indices:
                self._children.setdefault(self.text[index - self.order - 1], []).append(index)
        child = self._children.get(symbol)
        if isinstance(child, list):
            child = self._children[symbol] = _PpmNode(self.text, child, self.order + 1)
        return child

    @cached_property
    def continuation_counts(self):
        """The counts under update exclusion: one for each distinct symbol that precedes the context."""
        pairs = {(self.text[index - self.order - 1], self.text[index]) for index in self.indices}
        return Counter(symbol for _, symbol in pairs)


def _predict_symbol(root, history, alphabet_size, escape_method, update_exclusion, max_order):
    """Interpolate from the longest context within `max_order` or, if None, the shortest deterministic one."""
    nodes = [root] if root.indices else []
    for symbol in history[::-1][:max_order]:
        if (
            not nodes
            or (len(nodes[-1].counts) == 1 and not max_order)
            or not (child := nodes[-1].get_child(symbol))
        ):
            break
        nodes.append(child)
    probabilities, escape_mass, seen = np.zeros(alphabet_size), 1.0, set()
    for node in reversed(nodes):
        counts = node.continuation_counts if update_exclusion and node is not nodes[-1] else node.counts
        escape_count = (
            len(counts) if escape_method == "C" else 1 + sum(count == 1 for count in counts.values())
        )
        total = sum(count for symbol, count in counts.items() if max_order or symbol not in seen)
        if total:
            for symbol, count in counts.items():
                probabilities[symbol] += escape_mass * count / (total + escape_count)
            escape_mass *= escape_count / (total + escape_count)
        seen.update(counts)
    probabilities += escape_mass / (alphabet_size + 1 - len(seen))
    return probabilities / probabilities.sum()


def compute_ppm_bits(training_lines, test_lines, alphabet_size, max_order=None):
    """Return each test note's bits under PPM with a long-term and a short-term memory.

    Without `max_order` this is PPM* with IDyOM's defaults: escape method C for the long-term memory, X with
    update exclusion for the short-term one, and an entropy-weighted geometric mean. With `max_order`, both
    memories use method C and update exclusion, and are combined with `TUNED_WEIGHTS`.
    """
    text = [symbol for line in training_lines for symbol in (_LINE_START, *line)]
    long_term = _PpmNode(text, [index for index, symbol in enumerate(text) if symbol != _LINE_START], 0)
    bits = []
    for line in test_lines:
        line_text = [_LINE_START, *line]
        for index, symbol in enumerate(line):
            short_term = _PpmNode(line_text, range(1, index + 1), 0)
            memories = ((long_term, "C", bool(max_order)), (short_term, "C" if max_order else "X", True))
            predictions = np.array(
                [
                    _predict_symbol(root, line[:index], alphabet_size, *options, max_order)
                    for root, *options in memories
                ]
            )
            weights = (
                -(predictions * np.log(predictions)).sum(axis=1) / np.log(alphabet_size)
            ) ** -ENTROPY_BIAS
            odds = np.exp((TUNED_WEIGHTS if max_order else weights / weights.sum()) @ np.log(predictions))
            bits.append(-np.log2(odds[symbol] / odds.sum()))
    return np.array(bits)
