version: 1
description: An operetta waltz, with plucked afterbeats, a sustained inner voice and orchestral percussion.
seeds: [light-opera]
key: G
tempo: 150
accent: 0.7
reverb: 0.4
voices:
  - {instrument: violin, low: 62, high: 86, velocity: 95, level: 0.73, pan: 0.13}
  - {role: bass, instrument: acoustic-bass, low: 28, high: 49, velocity: 94, accent: 0, articulation: 1, level: 0.76}
  - {role: chords, instrument: harp, low: 51, high: 74, velocity: 78, accent: 0, articulation: 1, level: 0.62, pan: -0.35}
  - {role: counter, instrument: strings, low: 51, high: 76, velocity: 88, accent: 0, articulation: 1, level: 0.64, pan: 0.41}
  - {role: drums, instrument: drums, velocity: 66, accent: 0, level: 0.62}
