version: 1
description: Every key of the format.
seeds: [folk]
morph_seeds: [jazz]
tempo: 96
voices:
  - {instrument: pluck, pan: -0.3}
  - {role: bass}
cc: {74: voltage}
commands: [reward]
schedule:
  - {bar: 2, set: {morph: 1}, over: 1, commands: [[chord, D]]}
