version: 1
description: Vibraphone over a slow broken beat, a deep bass and long electric piano chords.
seeds: [downtempo]
tempo: auto
voices: auto
reverb: 0.55
