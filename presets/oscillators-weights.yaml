version: 1
description: "Neural oscillator study 1, 48 bars: two pianos take turns, until their weights change sign."
seeds: [folk]
model: oscillator
key: A minor
metre: 4/4
tempo: 120
scale: minor-pentatonic
low: 48
high: 84
bias: 0.9
division: 4
coupling: 0
instrument: epiano
# Coupling slows the pair to a cycle of about 8 beats, or 4 seconds.
voices:
  - {cycle: 7.3, pan: -0.6, mute: 1}
  - {cycle: 7.65, pan: 0.6}
schedule:
  - {bar: 1, commands: [[weight, 1, 2, -0.2], [weight, 2, 1, -0.2]]}
  - {bar: 11, set: {voice/1/mute: 0}}  # 0:20
  - {bar: 28.5, commands: [[weight, 1, 2, 0.2], [weight, 2, 1, 0.2]]}  # 0:55
