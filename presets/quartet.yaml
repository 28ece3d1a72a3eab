version: 1
description: A fixed quartet of melody, bass, chords and counter-line, in whatever style it is given.
seeds: [jazz]
tempo: 120
voices:
  - {instrument: mallet, low: 60, high: 86, velocity: 94, pan: 0.1, level: 0.88}
  - {role: bass, instrument: bass, low: 28, high: 55, velocity: 84}
  - {role: chords, instrument: epiano, velocity: 60, pan: -0.35, level: 0.5}
  - {role: counter, instrument: pad, velocity: 54, articulation: 1.0, pan: 0.45, level: 0.85}
