version: 1
description: Five neural oscillators in a slow tide of input, coming and going with competing populations.
seeds: [folk]
model: oscillator
key: D dorian
metre: 4/4
tempo: 96
chords: Dm7 | Dm7 | F | F | C | C | G | Am7
reverb: 0.45
ecology: 0.8
input_level: 0.09
input_cycle: 28
coupling: 0
cc: {1: input_level, 74: voltage, 71: ecology}
voices:
  # An arpeggio, and a second one that takes turns with it.
  - {instrument: epiano, low: 55, high: 79, cycle: 4, bias: 0.75, division: 2, pan: -0.3}
  - {instrument: pluck, low: 60, high: 84, cycle: 3, bias: 0.8, division: 4, coupling: -0.1,
     velocity: 70, input_gain: -1.0, pan: 0.4}
  # Bells that play only while their node is high.
  - {instrument: mallet, low: 62, high: 93, cycle: 10, shape: 3.5, bias: 0.9, division: 1, trigger: turn,
     velocity: 66, input_gain: 0.5, pan: 0.65}
  - {instrument: pad, low: 50, high: 69, cycle: 16, bias: 0.7, division: 1, velocity: 56, articulation: 1.0,
     input_gain: 0.3, pan: -0.6}
  - {instrument: bass, low: 33, high: 52, cycle: 8, bias: 0.7, division: 1, input_gain: 0.6}
