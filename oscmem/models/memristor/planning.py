"""Planning a phrase: how much of it follows the outline, and where and on what pitch its cadence falls."""

from oscmem.models.base import StepContext
from oscmem.models.memristor import grid
from oscmem.models.memristor.context import DIATONIC_STEPS, WHITE_KEYS
from oscmem.models.memristor.copy_limit import LARGE_CORPUS_SEEDS
from oscmem.models.memristor.grid import TICKS_PER_BEAT
from oscmem.models.memristor.outline import PHRASE_BARS
from oscmem.models.memristor.phrase import MAX_TICK, OPEN_CADENCE, PhrasePlan
from oscmem.models.memristor.register import CLIMAX_STEPS, compute_arranged_range
from oscmem.models.memristor.voice_network import VoiceNetwork, get_pitch_frequencies
from oscmem.music.phrase import CLIMAX

_FREE_ENDING_BARS = 2
"""A piece that ends before its reference seed does leaves the outline for this many bars."""


def get_bar_and_phrase_ticks(context: StepContext) -> tuple[int, int]:
    bar_ticks = round(context.metre.bar_beats * TICKS_PER_BEAT)
    phrase_ticks = round(context.phrase.length * TICKS_PER_BEAT) or context.controls["phrase"] * bar_ticks
    return bar_ticks, min(MAX_TICK, phrase_ticks)


def get_outline_ticks(
    network: VoiceNetwork, context: StepContext, bar_ticks: int, phrase_ticks: int, chorus_tick: int
) -> int | None:
    """Return how many ticks of the phrase can follow the reference seed's outline; None if it has none."""
    phrase, controls = context.phrase, context.controls
    if phrase.index_in_chorus < 0 or network.is_wiped or controls["morph_pitch"] or controls["morph_rhythm"]:
        return None
    seed_index, end_tick = network.get_reference_seed(network.pitch_style), chorus_tick + phrase_ticks
    final_note = network.pitch_style["final_notes"][seed_index].tolist()
    matches_form = (seed_index, final_note[grid.BAR_TICKS]) == (phrase.seed_index, bar_ticks)
    if not matches_form or controls["phrase"] != PHRASE_BARS or end_tick > MAX_TICK:
        return None
    is_truncated = phrase.final and final_note[grid.ONSET] // bar_ticks + 1 != end_tick // bar_ticks
    return max(0, phrase_ticks - is_truncated * _FREE_ENDING_BARS * bar_ticks)


def _map_pitch_class(network: VoiceNetwork, pitch_class: int) -> int:
    """Return the pitch class on the degree that `pitch_class` has in the mode of the form's seed."""
    seed_tonic = network.pitch_style["final_notes"][network.seed_index, grid.TONIC]
    steps = DIATONIC_STEPS[network.settings["tonic"]] - DIATONIC_STEPS[seed_tonic]
    return int(WHITE_KEYS[(DIATONIC_STEPS[pitch_class] + steps) % 7]) if steps else pitch_class


def plan_phrase(
    network: VoiceNetwork, context: StepContext, chorus_tick: int = 0, outline_ticks: int = 0
) -> PhrasePlan:
    """Return the plan of the phrase in `context`, whose first `outline_ticks` follow the outline.

    The cadence is the outline's, or falls by the middle of the last bar. The final cadence falls on the last
    downbeat or, with a large corpus, where the reference seed ends. No cadence precedes its chord, and only a
    line without chords takes the cadence's pitch class from the seed.
    """
    phrase = context.phrase
    bar_ticks, phrase_ticks = get_bar_and_phrase_ticks(context)
    pulse_ticks, last_bar_tick = network.pulse_ticks, phrase_ticks - bar_ticks
    has_chords = bool(phrase.chords or context.chord)
    cadence_tick = last_bar_tick + (0 if phrase.final or bar_ticks % (2 * pulse_ticks) else bar_ticks // 2)
    pitch_class = int(network.settings["tonic"]) if phrase.closed else OPEN_CADENCE
    final_note_ticks = phrase_ticks

    summary = (
        network.outline["phrases"][phrase.index_in_chorus].tolist() if outline_ticks else (0, 0, 0, 0, 0)
    )
    low_pitch, high_pitch, outline_onset, cadence_ioi, outline_pitch_class = summary
    if phrase.intensity is not None and not network.is_wiped:
        ranges, limits = network.outline["phrases"][:, :2], network.pitch_limits
        frequencies = get_pitch_frequencies(network.pitch_style)
        low_pitch, high_pitch = compute_arranged_range(
            ranges[ranges[:, 1] > 0], (low_pitch, high_pitch), frequencies, limits, phrase.intensity
        )
    if cadence_ioi := cadence_ioi * (not phrase.final):
        cadence_tick = outline_onset
        pitch_class = pitch_class if has_chords else _map_pitch_class(network, outline_pitch_class)
    if phrase.final and len(final_notes := network.rhythm_style["final_notes"]) >= LARGE_CORPUS_SEEDS:
        final_note = final_notes[network.get_reference_seed(network.rhythm_style)].tolist()
        if not has_chords and outline_ticks:
            pitch_class = _map_pitch_class(network, final_note[grid.PITCH] % 12)
        offset = final_note[grid.ONSET] % bar_ticks
        if final_note[grid.BAR_TICKS] == bar_ticks and offset % pulse_ticks == 0:
            cadence_tick, final_note_ticks = last_bar_tick + offset, max(TICKS_PER_BEAT, final_note[grid.IOI])

    resolution_tick = (
        round(phrase.chords[-1].onset * TICKS_PER_BEAT) if phrase.closed and phrase.chords else 0
    )
    cadence_tick = max(cadence_tick, min(resolution_tick, phrase_ticks - pulse_ticks))
    is_fixed = cadence_ioi or outline_ticks == phrase_ticks
    return PhrasePlan(
        length_ticks=phrase_ticks,
        cadence_tick=cadence_tick,
        earliest_cadence_tick=cadence_tick if is_fixed else resolution_tick - grid.QUAVER_TICKS,
        cadence_ioi=cadence_ioi,
        cadence_pitch_class=pitch_class,
        final_note_ticks=final_note_ticks,
        low_pitch=low_pitch,
        high_pitch=high_pitch,
        register_steps=CLIMAX_STEPS * (phrase.section == CLIMAX and context.controls["variation"] > 0),
        chorus_tick=chorus_tick,
        outline_ticks=outline_ticks,
        is_final=phrase.final,
        is_closed=phrase.closed,
    )
