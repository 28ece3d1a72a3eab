version: 1
description: Saxophone and horns over a syncopated bass, a muted guitar and a drummer with ghost notes.
seeds: [funk]
tempo: auto
voices: auto
reverb: 0.15
