version: 1
description: A twelve-bar shuffle for guitar, bass, piano, organ and drums.
seeds: [blues]
key: A
tempo: 100
groove: 0.95
form: twelve-bar
voices:
  - {instrument: clean-guitar, low: 61, high: 84, velocity: 97, level: 0.74, pan: 0.19}
  - {role: bass, instrument: finger-bass, low: 29, high: 53, velocity: 97, accent: 0, articulation: 1, level: 0.7}
  - {role: chords, instrument: piano, low: 51, high: 71, velocity: 84, accent: 0, articulation: 1, level: 0.53, pan: -0.35}
  - {role: counter, instrument: organ, low: 54, high: 74, velocity: 91, accent: 0, articulation: 1, level: 0.56, pan: 0.41}
  - {role: drums, instrument: drums, velocity: 74, accent: 0, level: 0.7}
