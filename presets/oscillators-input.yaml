version: 1
description: "Neural oscillator study 3, 72 bars: an input rises, slows until it clamps four parts, and ends."
seeds: [folk]
model: oscillator
key: G mixolydian
metre: 4/4
tempo: 120
scale: pentatonic
input_cycle: 3
input_level: 0
coupling: 0.35
voices:
  - {instrument: epiano, low: 55, high: 79, cycle: 4, bias: 0.9, division: 2, input_gain: 1.0, pan: -0.5}
  - {instrument: pluck, low: 62, high: 86, cycle: 3.4, shape: 1.2, bias: 0.7, division: 4, input_gain: 0.5,
     coupling: -0.35, velocity: 72, pan: 0.5}
  - {instrument: mallet, low: 67, high: 91, cycle: 4.4, shape: 3.5, bias: 0.5, division: 2, input_gain: 0.25,
     velocity: 68, pan: 0.2}
  - {instrument: bass, low: 31, high: 55, cycle: 4.8, bias: 0.6, division: 1, input_gain: 0.1}
schedule:
  - {bar: 11, set: {input_level: 0.8}, over: 20}  # 0:20 to 1:00
  - {bar: 36, set: {input_cycle: 32}}  # 1:10
  - {bar: 56, set: {input_level: 0}}  # 1:50
