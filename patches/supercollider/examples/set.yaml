version: 1
description: Three sections for the example set. The patch cues them.
seeds: [funk]
tempo: auto
voices: auto
key: A minor
sections:
  verse: {set: {chords: Am7 D7, voltage: 0.4}, intensity: 0.3}
  refrain: {set: {chords: F G Am7 Am7, voltage: 0.65}, intensity: 0.9}
  bridge: {set: {chords: Dm7 Em7 F E7, voltage: 0.5}, intensity: 0.5}
schedule:
  - {bar: 1, commands: [section verse]}
