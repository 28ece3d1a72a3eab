version: 1
description: A synth hook over a kick on every beat, offbeat bass, chord stabs and an arpeggio.
seeds: [house]
tempo: auto
voices: auto
variation: 0.15
