version: 1
description: "Neural oscillator study 2, 48 bars: a slow input freezes a piano and bends a bass line."
seeds: [folk]
model: oscillator
key: E minor
metre: 4/4
tempo: 120
scale: minor
input_level: 0.34
input_cycle: 16
coupling: 0
voices:
  - {instrument: epiano, low: 55, high: 86, cycle: 2.7, bias: 0.8, division: 4, pan: 0.3}
  # Clamped at first, so that it repeats one note. Then it plays only its minima.
  - {instrument: pad, low: 36, high: 64, cycle: 3.4, bias: 0.01, division: 1, trigger: step, input_gain: 0.7,
     articulation: 1.0, velocity: 96, pan: -0.2}
schedule:
  - {bar: 9, set: {voice/2/bias: 0.8, voice/2/division: 2, voice/2/trigger: minimum}}
