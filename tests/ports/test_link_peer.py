import pytest

from tests.ports import link_session


def test_server_follows_peer_tempo_phase_start_and_stop():
    results = link_session.run_isolated(link_session.run_transport_scenario)
    assert (results["joined at"], results["ended at"]) == pytest.approx((280, 320), abs=0.01)
    assert results["first beat"] == [1, 1]
    assert results["running after the peer's stop"] == 0
    for stage in "launched", "after the peer's tempo", "own start":
        assert abs(results[stage]) < 2, stage
