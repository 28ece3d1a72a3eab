version: 1
description: The blues LSTM improvises over its own twelve bars, and the band follows its chords.
seeds: [lstm-blues]
tempo: 132
groove: 0.75
form: twelve-bar
feel: swing
accent: 0.25
voices:
  - {model: lstm, instrument: mallet, transpose: 12, velocity: 94, pan: 0.25, level: 0.92}
  - {role: bass, instrument: bass, low: 28, high: 55, velocity: 86, articulation: 0.95}
  - {role: chords, instrument: epiano, velocity: 62, pan: -0.35, level: 0.52}
