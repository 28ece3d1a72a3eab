version: 1
description: A pop ballad for piano, electric piano, strings, guitar, bass and drums.
seeds: [ballad]
tempo: auto
voices: auto
reverb: 0.45
