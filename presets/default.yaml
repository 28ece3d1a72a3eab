version: 1
description: The seeds' own band at their own tempo. A lone melody gets the nearest bundled arrangement.
seeds: [jazz]
tempo: auto
voices: auto
