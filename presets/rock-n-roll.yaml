version: 1
description: Guitar and saxophone over a riffing bass, a piano that leans on the backbeat, and drums.
seeds: [rock-n-roll]
key: A
tempo: 156
groove: 0.25
accent: 0.25
reverb: 0.2
voices:
  - {instrument: clean-guitar, low: 61, high: 84, velocity: 96, level: 0.76, pan: 0.13}
  - {role: bass, instrument: finger-bass, low: 28, high: 53, velocity: 96, accent: 0, articulation: 1, level: 0.7}
  - {role: chords, instrument: piano, low: 53, high: 73, velocity: 85, accent: 0, articulation: 1, level: 0.59, pan: -0.38}
  - {role: counter, instrument: tenor-sax, low: 54, high: 74, velocity: 96, accent: 0, articulation: 1, level: 0.57, pan: 0.32}
  - {role: drums, instrument: drums, velocity: 87, accent: 0, level: 0.67}
  - {role: chords, instrument: muted-guitar, low: 42, high: 68, velocity: 92, accent: 0, articulation: 1, level: 0.56, pan: 0.54}
