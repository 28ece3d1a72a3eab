"""The delivery of what the listener has heard to the ensemble's voices, models and output."""

from collections.abc import Iterable, Sequence

from oscmem.engine.ensemble import Ensemble
from oscmem.engine.listening.listener import KEYS, PADS, SETTLE_SECONDS, MelodyInput
from oscmem.engine.listening.played_score import ScoreContext
from oscmem.events import HeardChord
from oscmem.music.chord import NO_CHORD_SYMBOL, format_chord


def dispatch_melody_notes(ensemble: Ensemble, melody: Sequence[MelodyInput]) -> None:
    """Pass each melody note to every active voice, at the position at which it was played."""
    for beat, pitch, interval_beats in melody:
        for voice in ensemble.active_voices:
            context = ensemble.update_context(voice, float(beat) if ensemble.running else None)
            with ensemble.isolate_voice(voice, ensemble.beat + ensemble.advance_beats):
                voice.model.hear_note(context, pitch, interval_beats)


def dispatch_settled_notes(ensemble: Ensemble, clock_time: float) -> None:
    """Dispatch the pending melody notes, if no more of their chord can arrive after `clock_time`."""
    clock = ensemble.clock
    melody = ensemble.listener.classify_settled_notes(clock.get_beat_at(clock_time), clock.tempo / 60)
    dispatch_melody_notes(ensemble, melody)


def process_pulse(ensemble: Ensemble, beat: float) -> None:
    """Answer a finished call, take over a finished accompaniment, and adapt the voices to the player."""
    listener, metre = ensemble.listener, ensemble.conductor.metre
    listener.detect_clock_jump(beat)
    dispatch_settled_notes(ensemble, ensemble.clock.time)
    if not listener.is_melody_pending:
        _answer_finished_call(ensemble, beat)
    roles = transfer_player_parts(ensemble, listener.list_stopped_sources(beat, metre), beat)
    if roles - {"drums"}:
        ensemble.conductor.continue_player_chords(beat)
    for voice in ensemble.active_voices:
        if voice.context.controls["role"] in roles and not voice.context.controls["lock_rhythm"]:
            voice.next_beat = min(voice.next_beat, beat)
    listener.update_balance(beat, metre, ensemble.active_voices)
    listener.adapt_voices(ensemble.active_voices)


def leave_timeline(ensemble: Ensemble) -> None:
    """Call before the clock stops or jumps. The band takes over what the player has played so far."""
    listener = ensemble.listener
    if listener.is_active:
        with ensemble.isolate_listener():
            dispatch_settled_notes(ensemble, ensemble.clock.time + SETTLE_SECONDS)
            transfer_player_parts(ensemble, (KEYS, PADS) if ensemble.running else (), ensemble.beat)
        listener.forget_timeline()
        listener.adapt_voices(ensemble.active_voices)


def _answer_finished_call(ensemble: Ensemble, beat: float) -> None:
    listener, conductor = ensemble.listener, ensemble.conductor
    key = conductor.tuning.written_key
    if call := listener.calls.pop_finished_call(listener.log, beat, key, conductor.metre):
        for voice in ensemble.active_voices:
            if voice.context.controls["respond"]:
                with ensemble.isolate_voice(voice, beat):
                    voice.model.answer_call(ensemble.update_context(voice, beat), call)
                    voice.next_beat = beat


def transfer_player_parts(ensemble: Ensemble, sources: Iterable[str], beat: float) -> set[str]:
    """Give the models what each of `sources` has played before `beat`. Return the roles that it had."""
    conductor = ensemble.conductor
    roles: set[str] = set()
    for source in list(sources):
        controls = [voice.context.controls for voice in reversed(ensemble.active_voices)]
        grooves = {each["role"]: each["groove"] for each in controls if each["adapt"]}
        chords = conductor.follower.progression.spans
        context = ScoreContext(beat, conductor.bar_start, conductor.metre, conductor.key, chords, grooves)
        if not (score := ensemble.listener.pop_score(source, context)):
            continue
        for model in ensemble.memory.models.values():
            model.learn_player_score(score)
        roles |= {part.role for part in score.parts}
    return roles


def announce_heard_chord(ensemble: Ensemble, time: float, beat: float) -> None:
    """Output the player's chord, as it sounds, if it has changed."""
    listener, conductor = ensemble.listener, ensemble.conductor
    transposition = ensemble.settings.shared["transpose"]
    chord = (heard := conductor.follower.heard_chord) and heard.transpose_by(transposition)
    symbol = format_chord(chord, conductor.key.transpose_by(transposition))
    if symbol != (listener.announced_chord or NO_CHORD_SYMBOL):
        listener.announced_chord = symbol if chord else None
        ensemble.output_events.append(HeardChord(time, beat, symbol, chord.pitch_classes if chord else ()))
