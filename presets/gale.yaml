version: 1
description: The model of Gale et al. as published, with 24 notes from C4 and nine note lengths.
seeds: [jazz]
model: gale
voices: 1
key: C
low: 60
high: 83
accent: 0
tempo: 120
