"""The chord follower after the player has stopped with keys still down."""

from oscmem.engine.following.chord_follower import ChordFollower
from oscmem.music import Chord, Metre


def test_pedal_release_after_stop_and_backward_jump_needs_no_decision():
    follower = ChordFollower()
    for pitch in (48, 64, 67):
        follower.press_key(0.0, pitch)
    follower.heard_chord, follower.has_new_notes, follower._accompaniment_beat = Chord.parse("C"), False, 0.0
    assert follower.detect_stop(1000.0, Metre())
    follower.set_pedal(0.0, False)
    assert not follower.has_new_notes
