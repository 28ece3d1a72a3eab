version: 1
description: A memristor voice solos over the LSTM's chords. Unmute voice 4 to hear the LSTM's own line too.
seeds: [lstm-blues, blues]
key: C
tempo: 132
groove: 0.75
form: twelve-bar
feel: swing
accent: 0.25
voices:
  - {model: memristor, instrument: mallet, low: 57, high: 86, velocity: 94, pan: 0.25, level: 0.92}
  - {role: bass, instrument: bass, low: 28, high: 55, velocity: 86, articulation: 0.95}
  - {role: chords, instrument: epiano, velocity: 62, pan: -0.35, level: 0.52}
  - {model: lstm, mute: 1, instrument: pluck, pan: -0.1}
