version: 1
description: Two octaves of memristors simulated as a circuit, whose own spikes make the notes, rhythm and chords.
seeds: [jazz]
model: circuit
voices: 1
low: 60
high: 83
tempo: 116
instrument: mallet
