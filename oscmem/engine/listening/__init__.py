"""What the engine learns from a player's notes, apart from their chords and their tempo.

| Module | Job |
|---|---|
| `listener`, `routing` | The interface to the engine, and the calls that it makes on the voices |
| `note_log` | The recent notes with their releases and the pedal, and their grouping into chords |
| `hands` | Which note of each chord is the melody |
| `timing` | The player's delay and swing, and the written positions of their notes |
| `calls` | The end of a melodic phrase, and the span and feel of the response |
| `balance` | The band's loudness, density and register against the player's |
| `played_score` | The player's last bars of accompaniment as a `Score` for the band |
"""
