version: 1
description: Vibraphone, walking bass, piano, guitar and drums, swinging through 32-bar choruses.
seeds: [jazz]
tempo: 138
groove: 0.75
form: AABA
accent: 0.2
voices:
  - {instrument: vibraphone, low: 60, high: 86, velocity: 96, level: 0.69, pan: 0.16}
  - {role: bass, instrument: acoustic-bass, low: 28, high: 54, velocity: 88, accent: 0, articulation: 1, level: 0.84}
  - {role: chords, instrument: piano, low: 47, high: 71, velocity: 79, accent: 0, articulation: 1, level: 0.7, pan: -0.32}
  - {role: counter, instrument: jazz-guitar, low: 49, high: 74, velocity: 87, accent: 0, articulation: 1, level: 0.67, pan: 0.38}
  - {role: drums, instrument: jazz-drums, velocity: 74, accent: 0, level: 0.76}
