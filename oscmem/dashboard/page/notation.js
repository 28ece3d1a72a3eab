// Display names of MIDI pitches, of drums and of durations.

const PITCH_CLASS_NAMES = ["C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B"];
const TICKS_PER_BEAT = 24;
const TICK_DIVISORS = [24, 12, 8, 6, 4, 3, 2, 1];
const FIRST_NAMED_DRUM = 35;
/** Abbreviations of the General MIDI drums from FIRST_NAMED_DRUM on. */
const DRUM_NAMES = (
  "Kick2 Kick Rim Snare Clap Snar2 Tom1 Hat Tom2 Pedal Tom3 Open Tom4 Tom5 Crash Tom6 Ride China Bell Tamb " +
  "Splsh Cowb Crsh2 Vibra Ride2 BongH BongL CongM CongH CongL TimbH TimbL AgogH AgogL Cabas Marac"
).split(" ");

export const formatDrum = (number) => DRUM_NAMES[number - FIRST_NAMED_DRUM] ?? String(number);
export const formatPitch = (pitch) => PITCH_CLASS_NAMES.at(pitch % 12) + (Math.floor(pitch / 12) - 1);
export const isBlackKey = (pitch) => PITCH_CLASS_NAMES.at(pitch % 12).length > 1;

/** Format a duration in ticks as a reduced fraction of a beat: 36 gives "3/2". */
export function formatDuration(ticks) {
  const divisor = TICK_DIVISORS.find((candidate) => ticks % candidate === 0);
  const [numerator, denominator] = [ticks / divisor, TICKS_PER_BEAT / divisor];
  return denominator === 1 ? `${numerator}` : `${numerator}/${denominator}`;
}
