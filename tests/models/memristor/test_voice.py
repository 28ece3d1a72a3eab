from dataclasses import replace
from io import BytesIO
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from oscmem import Instrument
from oscmem.music import Chord, ChordSpan, Key, Metre, Phrase
from oscmem.storage.archive import pack_tree, unpack_tree
from oscmem.storage.state import capture_state, restore_state
from tests.models.memristor.driver import (
    create_context,
    create_model,
    generate_phrase,
    generate_phrases,
    generate_pitches,
    generate_until,
    get_beats_and_pitches,
    seed_model,
)
from tests.support import parse_melody, select_notes

CALL = "73 1 70 .5 75 .5 68 1 66 1 61 1 63 .5 70 .5 61 2"


@pytest.mark.parametrize("metre", ["4/4", "3/4", "6/8", "7/8", "5/4", "1/16"])
def test_notes_fill_each_phrase_without_overlap(metre):
    model, context = create_model("jazz"), create_context()
    context.metre = Metre.parse(metre)
    for phrase_number in range(1, 9):
        notes = generate_phrase(model, context, f"A{phrase_number}")
        assert context.beat == pytest.approx(4 * phrase_number * context.metre.bar_beats)
        next_onsets = [note.beat for note in notes[1:]] + [context.phrase.length]
        assert all(
            note.beat + note.length <= onset + 1e-5 for note, onset in zip(notes, next_onsets, strict=True)
        )


def test_cadence_is_the_most_detached_note_and_is_on_the_tonic_when_closed():
    phrases = generate_phrases(create_model(), create_context(), 60)
    cadences = [min(phrase, key=lambda note: note.articulation) for phrase in phrases]
    assert all(note.length >= 0.5 and note.beat + note.length > 12 for note in cadences)
    assert np.mean([note.pitch % 12 == 0 for note in cadences[1::2]]) > 0.9
    assert np.mean([note.pitch % 12 == 0 for note in cadences[::2]]) < 0.4


def test_phrase_is_loudest_in_the_middle():
    notes = [note for phrase in generate_phrases(create_model(), create_context(), 20) for note in phrase]
    start, middle, end = (
        np.mean([note.velocity_factor for note in notes if abs(note.beat - beat) < 2]) for beat in (0, 8, 15)
    )
    assert middle > max(start, end)


@pytest.mark.parametrize(("style", "bar_count"), [("folk", 16), ("jazz", 13), ("chorale", 1), ("blues", 24)])
def test_piece_starts_on_the_first_beat_and_ends_on_a_long_tonic(style, bar_count):
    instrument = Instrument("solo", [style])
    notes = select_notes(instrument.piece(bar_count))
    assert notes[0].beat == 0
    assert notes[-1].pitch % 12 == instrument.key.tonic and notes[-1].length >= 2
    assert notes[-1].beat + notes[-1].length == pytest.approx(bar_count * instrument.metre.bar_beats)


def generate_theme_and_return(return_label, **controls):
    model, context = create_model(), create_context(form="AABA", **controls)
    theme, _, returned = (generate_phrase(model, context, label) for label in ("A1", "B1", return_label))
    return get_beats_and_pitches(theme), get_beats_and_pitches(returned)


def test_theme_returns_exactly_at_variation_zero():
    theme, returned = generate_theme_and_return("A1", variation=0.0)
    assert returned == theme


def test_theme_keeps_only_its_rhythm_at_variation_one():
    theme, returned = generate_theme_and_return("A1", variation=1.0)
    assert [beat for beat, _ in returned] == [beat for beat, _ in theme] and returned != theme


def test_variant_opens_like_its_theme():
    theme, variant = generate_theme_and_return("A1'", variation=0.0)
    assert variant[1:5] == theme[1:5]


def test_theme_does_not_return_at_memory_zero():
    theme, returned = generate_theme_and_return("A1", variation=0.0, memory=0.0)
    assert returned[:8] != theme[:8]


def test_variant_is_sometimes_transposed():
    transposed_count = 0
    for random_seed in range(12):
        model, context = create_model(random_seed=random_seed), create_context(variation=1.0)
        theme, variant = (
            np.array([note.pitch for note in generate_phrase(model, context, label)[1:6]])
            for label in ("A1", "A1'")
        )
        transposed_count += np.ptp(variant - theme) <= 1 and (variant != theme).all()
    assert 2 <= transposed_count < 12


def test_new_theme_differs_from_the_first_and_has_several_pitches():
    for random_seed in range(10):
        phrases = generate_phrases(create_model(random_seed=random_seed), create_context(), 4)
        pitch_counts = [len({note.pitch for note in phrase}) for phrase in phrases]
        assert min(pitch_counts) >= 3 and np.mean(pitch_counts) >= 5
        shared = set(get_beats_and_pitches(phrases[0])) & set(get_beats_and_pitches(phrases[2]))
        assert len(shared) < 0.7 * len(phrases[2])


def test_note_density_rises_with_voltage():
    voltages = (0.05, 0.25, 0.5, 0.75, 1)
    counts = [
        len(generate_pitches(create_model(), create_context(voltage=voltage), 36)) for voltage in voltages
    ]
    assert all(higher > 1.15 * lower for lower, higher in pairwise(counts))


def test_voltage_rise_interrupts_a_long_note_of_a_theme_within_a_beat():
    model, context = create_model(), create_context(voltage=0.05)
    generate_phrase(model, context)
    context.phrase = Phrase(16.0)
    generate_until(model, context, 17)
    context.controls["voltage"], next_step_beat = 1.0, context.beat
    assert next_step_beat <= 18 and len(generate_until(model, context, next_step_beat + 3)) >= 3


def test_strong_beats_have_tones_of_the_planned_chords():
    spans = tuple(
        ChordSpan(4.0 * bar, Chord.parse(symbol)) for bar, symbol in enumerate(("F", "Dm", "G", "C"))
    )
    model, context = create_model(), create_context()
    notes = [
        note for chorus in range(12) for note in generate_phrase(model, context, chorus=chorus, chords=spans)
    ]
    strong_notes = [note for note in notes if note.beat % 2 == 0]
    assert (
        np.mean([note.pitch % 12 in spans[int(note.beat // 4)].chord.pitch_classes for note in strong_notes])
        > 0.9
    )


@pytest.mark.parametrize("symbol", ["Dm", "Eb", "F#"])
def test_returning_theme_adapts_to_the_chord_from_the_host(symbol):
    model, context, is_chord_tone = create_model(), create_context(), []
    for chorus in range(6):
        context.chord = Chord.parse("C")
        generate_phrase(model, context, chorus=chorus, closed=False)
        context.chord = Chord.parse(symbol)
        notes = generate_phrase(model, context, chorus=chorus, closed=False)
        is_chord_tone += [
            note.pitch % 12 in context.chord.pitch_classes for note in notes if note.beat % 2 == 0
        ]
    assert np.mean(is_chord_tone) > 0.8


def test_answer_develops_the_call_across_a_phrase_boundary():
    model, context, call = create_model(), create_context(), parse_melody(CALL)
    generate_until(model, context, 13)
    context.beat = 14.0
    model.answer_call(context, call)
    notes = generate_until(model, context, 22)
    pitches, onsets = np.array([(note.pitch, note.beat - 14) for note in notes]).T
    assert pitches[:4].tolist() != call.pitches[:4].tolist()
    assert np.isin(pitches % 12, call.pitches % 12).mean() > 0.8
    assert [*onsets[:4], onsets[-1]] == pytest.approx([*call.onsets[:4], call.onsets[-1]])


def test_stored_state_with_a_queued_answer_and_a_pending_note_continues_identically():
    model, context, file = create_model(), create_context(), BytesIO()
    generate_until(model, context, 13)
    model.answer_call(context, parse_melody(CALL))
    model.hear_note(context, 61, 0)
    pack_tree(capture_state(model), file)
    continuations = []
    for candidate in (model, restore_state(create_model(random_seed=2), unpack_tree(file))):
        candidate.hear_note(context, 66, 1)
        continuations.append(generate_until(candidate, replace(context), 64))
    assert continuations[0] == continuations[1]


SEED_NOTES = st.lists(
    st.tuples(st.integers(0, 127), st.sampled_from([0.05, 1 / 3, 0.5, 1, 20])), min_size=1, max_size=9
)
CONTEXT_FIELDS = st.fixed_dictionaries(
    {
        "voice_index": st.integers(0, 15),
        "beat": st.floats(0, 300),
        "metre": st.builds(Metre, st.integers(1, 99), st.sampled_from([1, 4, 8, 16])),
        "key": st.builds(Key, st.integers(0, 11), st.sampled_from(["major", "minor", "locrian"])),
        "chord": st.none() | st.builds(Chord, st.integers(0, 11), st.sampled_from(["", "m7", "dim"])),
        "surge": st.floats(-1, 1),
    }
)
CHANGES = st.tuples(
    CONTEXT_FIELDS, st.integers(0, 127), st.integers(0, 40), st.floats(0, 1), st.floats(0.001, 1)
)


@given(SEED_NOTES, st.lists(CHANGES, max_size=5))
def test_any_seed_and_any_contexts_give_valid_steps(seed_notes, changes):
    seed = parse_melody(" ".join(f"{pitch} {beats}" for pitch, beats in seed_notes))
    model = seed_model([seed])
    for fields, low, width, value, voltage in changes:
        context = create_context(
            voltage=voltage, memory=value, variation=1 - value, plasticity=value, morph_pitch=value
        )
        context = replace(context, low=low, high=min(127, low + width), **fields)
        context.phrase = Phrase(0, (1 + width % 16) * context.metre.bar_beats, final=width % 3 == 0)
        model.hear_note(context, low, value)
        if width % 2:
            model.answer_call(context, seed)
        for _ in range(40):
            step = model.generate_step(context)
            assert step.wait_beats > 0
            assert all(context.low <= note.pitch <= context.high and note.length > 0 for note in step.notes)
            context.beat += step.wait_beats
        assert model.get_network_view(context, "pitch").odds.sum() == pytest.approx(1)
