version: 1
description: A band for a live player. It follows your chords, key and tempo, answers you, and takes over your parts.
seeds: [ballad]
tempo: 92
follow: 0.3
arrange: 0
feel: rock
voices:
  - {instrument: mallet, respond: 1, low: 53, high: 91, velocity: 84, pan: 0.25}
  - {role: bass, instrument: bass, low: 28, high: 57, velocity: 84, accent: 0, articulation: 1.0}
  - {role: chords, instrument: epiano, low: 46, high: 84, velocity: 68, accent: 0, articulation: 1.0, pan: -0.3}
  - {role: drums, instrument: drums, velocity: 78, accent: 0}
