version: 1
description: A hymn in four parts, note against note.
seeds: [chorale]
tempo: 72
accent: 0.2
articulation: 0.98
reverb: 0.6
voices:
  - {instrument: church-organ, low: 62, high: 81, velocity: 93, level: 0.64, pan: -0.1}
  - {role: bass, instrument: church-organ, low: 36, high: 53, velocity: 87, accent: 0, articulation: 1, level: 0.77, pan: 0.13}
  - {role: counter, instrument: church-organ, low: 56, high: 74, velocity: 85, accent: 0, articulation: 1, level: 0.64, pan: -0.41}
  - {role: counter, instrument: church-organ, low: 48, high: 67, velocity: 85, accent: 0, articulation: 1, level: 0.6, pan: 0.41}
