from oscmem.models.transitions import MAX_SEED_CHARGE, compute_seed_charges, count_transitions
from tests.support import parse_melody


def test_seed_charge_is_proportional_to_transition_count():
    counts = count_transitions([parse_melody("60 1 62 1 60 1 62 1 64 1 60 1")])["pitch"]
    fractions = compute_seed_charges(counts) / MAX_SEED_CHARGE
    expected = {(60, 62): 1, (62, 60): 0.5, (62, 64): 0.5, (64, 60): 0.5, (60, 64): 0}
    assert {junction: fractions[junction] for junction in expected} == expected
