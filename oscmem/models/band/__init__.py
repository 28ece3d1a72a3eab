"""The accompaniment model: bass, chords, counter-lines and drums, learned from the parts of a score.

| Module | Job |
|---|---|
| `learning` | A score into note tables, with each pitch expressed relative to its chord |
| `song` | One learned song: its parts, their bars as events, and its fills |
| `bar_network` | The crossbar from bar to bar, which chooses the pattern that the whole band plays |
| `junctions`, `network_view` | Each voice's pitch and rhythm crossbars, and their public labels |
| `casting` | Which part of which song a voice plays |
| `player_songs` | The parts that the band has taken over from a live player |
| `player` | One voice's onsets: the pattern, bent by voltage and by its rhythm crossbar |
| `chord_scale`, `voicing` | The pattern's pitches over the current chord |
| `counterpoint` | Their relation to the melody and the other lines |
| `drums` | Drum notes, fills and crashes |
"""

from oscmem.models.band.model import BandModel

__all__ = ["BandModel"]
