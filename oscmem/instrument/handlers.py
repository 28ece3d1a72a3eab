"""The handlers of the commands that run on the timing thread. The command table names each of them.

A handler takes the performance, the parsed command, and the engine time in seconds at which the command was
issued. That is earlier than `engine.time` when the engine runs ahead of the wall clock.
"""

from time import perf_counter
from typing import TYPE_CHECKING, Any

from oscmem.controls.model_registry import PULSE_MODEL
from oscmem.engine.engine import Engine
from oscmem.engine.phrase_planner import SectionCue
from oscmem.errors import make_unknown_name_error
from oscmem.events import Health, Off, PlayerNote, PlayerPedal, Value
from oscmem.files.midi.drums import E_KIT_HI_HATS
from oscmem.instrument.line_up import SELECTING_CONTROLS, is_auto_command
from oscmem.music.midi_channels import CHANNEL_COUNT, DRUM_CHANNEL
from oscmem.music.phrase import ENDING
from oscmem.osc.protocol import Command, join_words

if TYPE_CHECKING:
    from oscmem.instrument.performance import Performance

CATCH_UP_SECONDS = 0.12
"""How late a host's downbeat is still played, after a start or a jump that came without notice."""
_CATCH_UP_MARGIN_BEATS = 0.05
_MIN_ANNOUNCED_TEMPO_CHANGE_BPM = 0.01


def set_control(performance: Performance, command: Command, time: float) -> None:
    performance.explicit_controls.add(command.name)
    performance.automatic_controls.record_command(command)
    if not is_auto_command(command):
        _apply_control(performance.engine, command, time)
    if is_auto_command(command) or command.name in SELECTING_CONTROLS:
        update_automatic_controls(performance, time)


def update_automatic_controls(performance: Performance, time: float) -> None:
    """Set each control that follows the seeds, if its value is out of date."""
    engine = performance.engine
    for command in performance.line_up.list_commands(engine.settings, performance.automatic_controls):
        _apply_control(engine, command, time)


def _apply_control(engine: Engine, command: Command, time: float) -> None:
    (value,) = command.args
    for name in engine.set_control(command.name, value, command.voice):
        engine.output_events.append(Value(time, engine.beat, Command(name, (), command.voice).path, value))


def start_playback(performance: Performance, command: Command, time: float) -> None:
    """Start at the host's position, else at the position of a recalled snapshot, else at bar 1."""
    engine = performance.engine
    if engine.running:
        return
    if host_position := performance.get_recent_host_position():
        _join_host(engine, *host_position)
    elif performance.resumes_on_start:
        _locate_at_saved_position(engine)
    else:
        _rewind_piece(performance)
        engine.seek_to_beat(0.0)
    _run_clock(performance)


def _rewind_piece(performance: Performance) -> None:
    performance.execute_commands(performance.schedule.reset_position())
    performance.engine.conductor.restart_sections()


def _run_clock(performance: Performance) -> None:
    performance.engine.running, performance.resumes_on_start, performance.host_position = True, False, None
    performance.engine.announce_tempo()


def _join_player(performance: Performance, beat: float | None) -> None:
    """Move to the `beat`, if any, at which a player's count-in or downbeat puts us, and start if stopped."""
    engine = performance.engine
    if beat is None or engine.clock.is_following_host:
        return
    if engine.running:
        engine.seek_to_beat(beat, keeps_player=True)
        return
    _announce_tempo_change(performance, engine.time)
    _rewind_piece(performance)
    engine.seek_to_beat(beat, keeps_player=True)
    _run_clock(performance)


def _locate_at_saved_position(engine: Engine) -> None:
    """Set the clock to the next due item. `/step` advances the bar and one voice; the others skip ahead."""
    conductor = engine.conductor
    last_pulse_beat = conductor.next_pulse - conductor.metre.pulse_beats
    for voice in engine.active_voices:
        if voice.next_beat < last_pulse_beat:
            voice.seek_to_beat(conductor.next_pulse)
    engine.clock.seek_to_beat(
        engine.clock.time, min(conductor.next_beat, *(voice.next_beat for voice in engine.active_voices))
    )


def _join_host(engine: Engine, host_time: float, host_beat: float) -> None:
    """Locate at the host's current position, and play at once what fell due since `host_time`."""
    elapsed_seconds, beats_per_second = engine.time - host_time, engine.clock.tempo / 60
    missed_beats = min(CATCH_UP_SECONDS, max(0.0, elapsed_seconds)) * beats_per_second
    engine.seek_to_beat(host_beat + elapsed_seconds * beats_per_second, missed_beats + _CATCH_UP_MARGIN_BEATS)


def stop_playback(performance: Performance, command: Command, time: float) -> None:
    engine = performance.engine
    engine.output_events.append(Off(time, engine.beat))
    engine.stop_playback()


def step_voice(performance: Performance, command: Command, time: float) -> None:
    deadline = perf_counter() + performance.step_timeout_seconds
    performance.engine.play_manual_step(get_voice_number(command), time, lambda: perf_counter() > deadline)


def get_voice_number(command: Command) -> int:
    """Return the voice of a command that takes it in its address or as its argument. The default is 1."""
    return command.voice or (command.args[0] if command.args else 1)


def reset_performance(performance: Performance, command: Command, time: float) -> None:
    engine = performance.engine
    engine.flush_pending_events()
    if time < engine.time and engine.running:  # Notes after `time` have already been emitted.
        engine.output_events.append(Off(time, engine.beat))
    if engine.health != "alive":
        engine.output_events.append(Health(time, engine.beat, "alive"))
    performance.execute_commands(performance.schedule.reset_position())
    engine.restart_piece()
    performance.resumes_on_start, performance.schedule.cued_section = False, None
    performance.apply_opening_commands()


def cue_fill(performance: Performance, command: Command, time: float) -> None:
    if performance.engine.running:
        performance.engine.conductor.cue_fill()


def cue_ending(performance: Performance, command: Command, time: float) -> None:
    if performance.engine.running:
        performance.engine.conductor.cue_ending()


def cue_section(performance: Performance, command: Command, time: float) -> None:
    """Names are compared without regard to case, and the preset's hide the piece's own."""
    text, names, schedule = join_words(command.args), performance.list_section_names(), performance.schedule
    name = next((name for name in names if name.casefold() == text.casefold()), None)
    if name is None:
        raise make_unknown_name_error("section", text, names)
    section = schedule.sections.get(name)
    if name == ENDING and not section:
        cue_ending(performance, command, time)
    else:
        schedule.cued_section = name
        performance.engine.conductor.cue_section(SectionCue(name, section.intensity if section else None))


def hold_chord(performance: Performance, command: Command, time: float) -> None:
    (symbol,) = command.args
    performance.engine.hold_chord(None if symbol == "none" else symbol)


def kick_clock(performance: Performance, command: Command, time: float) -> None:
    performance.engine.clock.apply_kick(command.args[0])
    _announce_tempo_change(performance, time)


def tap_beat(performance: Performance, command: Command, time: float) -> None:
    engine = performance.engine
    _join_player(performance, engine.clock.follow_tap(time - engine.time_offset, engine.get_follow_context()))
    _announce_tempo_change(performance, time)


def receive_player_note(performance: Performance, command: Command, time: float) -> None:
    """Pure Data numbers the channels of a second device from 17, so the channel is reduced to 1 to 16."""
    engine, (pitch, velocity, *channels) = performance.engine, command.args
    channel_index = (max([1, *channels]) - 1) % CHANNEL_COUNT
    engine.output_events.append(PlayerNote(time, engine.beat, pitch, velocity, channel_index + 1))
    is_drum = channel_index == DRUM_CHANNEL
    if velocity or not is_drum:  # The length of a drum note is no accent.
        context = engine.get_follow_context()
        _join_player(
            performance, engine.clock.follow_note(time - engine.time_offset, pitch, velocity, context)
        )
    engine.receive_note(time, E_KIT_HI_HATS.get(pitch, pitch) if is_drum else pitch, velocity, is_drum)
    _announce_tempo_change(performance, time)


def receive_player_pedal(performance: Performance, command: Command, time: float) -> None:
    engine, (is_down,) = performance.engine, command.args
    engine.output_events.append(PlayerPedal(time, engine.beat, is_down))
    engine.receive_pedal(time, bool(is_down))


def sync_to_host(performance: Performance, command: Command, time: float) -> None:
    engine, beat = performance.engine, command.args[0]
    bpm = command.args[1] if len(command.args) > 1 else None
    time += engine.settings.shared["sync_offset"] / 1000
    has_jumped = engine.clock.follow_host(time - engine.time_offset, beat, bpm)
    if not engine.running:
        performance.host_position = time, beat
    elif has_jumped:
        _join_host(engine, time, beat)
    performance.automatic_controls.release_control("tempo")
    _announce_tempo_change(performance, time)


def _announce_tempo_change(performance: Performance, time: float) -> None:
    """Emit `Tempo` and `Value` events if the clock's tempo has moved away from the `tempo` control."""
    engine = performance.engine
    if abs(engine.clock.tempo - engine.settings.shared["tempo"]) >= _MIN_ANNOUNCED_TEMPO_CHANGE_BPM:
        performance.automatic_controls.release_control("tempo")
        engine.announce_tempo()
        engine.output_events.append(Value(time, engine.beat, "tempo", engine.settings.shared["tempo"]))


def wipe_networks(performance: Performance, command: Command, time: float) -> None:
    performance.junction_edits.clear()
    for model in performance.engine.memory.models.values():
        model.wipe_networks()


def set_junction(performance: Performance, command: Command, time: float) -> None:
    performance.junction_edits.set_junction(performance.engine, command.voice or 1, *command.args)


def restore_junction(performance: Performance, command: Command, time: float) -> None:
    performance.junction_edits.restore_junction(performance.engine, command.voice or 1, *command.args)


def set_coupling_weight(performance: Performance, command: Command, time: float) -> None:
    target_node, source_node, weight = command.args
    pulse_model: Any = performance.engine.memory.models[PULSE_MODEL]
    pulse_model.set_weight(target_node - 1, source_node - 1, weight)


def reward_phrase(performance: Performance, command: Command, time: float) -> None:
    _reinforce_phrase(performance.engine, command.voice, 1.0)


def punish_phrase(performance: Performance, command: Command, time: float) -> None:
    _reinforce_phrase(performance.engine, command.voice, -1.0)


def _reinforce_phrase(engine: Engine, voice_number: int | None, amount: float) -> None:
    for voice in engine.select_voices(voice_number):
        voice.model.reinforce_phrase(engine.update_context(voice), amount)


def forget_phrase(performance: Performance, command: Command, time: float) -> None:
    engine = performance.engine
    for voice in engine.select_voices(command.voice):
        voice.model.forget_phrase(engine.update_context(voice))
