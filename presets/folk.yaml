version: 1
description: A tune in two repeated halves, over a picked guitar, a bass, a fiddle and light percussion.
seeds: [folk]
tempo: 104
form: AABB
voices:
  - {instrument: flute, low: 62, high: 86, velocity: 95, level: 0.71, pan: 0.1}
  - {role: bass, instrument: acoustic-bass, low: 28, high: 46, velocity: 95, accent: 0, articulation: 1, level: 0.83}
  - {role: chords, instrument: steel-guitar, low: 49, high: 74, velocity: 83, accent: 0, articulation: 1, level: 0.7, pan: -0.35}
  - {role: counter, instrument: violin, low: 51, high: 76, velocity: 87, accent: 0, articulation: 1, level: 0.59, pan: 0.41}
  - {role: drums, instrument: drums, velocity: 75, accent: 0, level: 0.74}
