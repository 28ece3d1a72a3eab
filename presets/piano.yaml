version: 1
description: The circuit with a piano's 88 notes and 7,744 memristors. Raise voltage or octaves to roam the keyboard.
seeds: [jazz, light-opera]
model: circuit
voices: 1
low: 21
high: 108
tempo: 108
octaves: 0.12
polyphony: 4
articulation: 1.0
instrument: epiano
