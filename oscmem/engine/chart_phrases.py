"""The phrases of a chart: the head, improvised choruses, and the head again."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from oscmem.models.form.chart import Chart
from oscmem.music import Key, Metre, Phrase
from oscmem.music.phrase import HEAD, INTRO, SOLO, WrittenNote

HEAD_INTENSITY, LAST_HEAD_INTENSITY = 0.4, 0.8
SOLO_INTENSITIES = (0.5, 0.7, 0.95)
"""Successive solo choruses build through these, and then start again."""
_OPENING_REST = WrittenNote(0.0, 0.0, 0)


class ChartPlan(NamedTuple):
    """One performance of a chart. Its bars are counted from 0, the first bar of the first chorus."""

    chart: Chart
    form_name: str
    opens_with_head: bool
    bar_count: int | None
    """None while no ending is known."""

    def _is_head(self, chorus: int) -> bool:
        is_last = (chorus + 1) * self.chart.bar_count == self.bar_count
        return is_last or (chorus == 0 and self.opens_with_head)

    def count_remaining_bars(self, bar: int) -> int:
        """Return the bars from `bar` to the end of the head that is being played, or else of the next."""
        chorus, chart_bar = divmod(max(0, bar), self.chart.bar_count)
        needs_chorus = chart_bar > 0 and not self._is_head(chorus)
        return (chorus + 1 + needs_chorus) * self.chart.bar_count - bar

    def make_phrase(self, bar: int, bar_start: float, metre: Metre) -> Phrase:
        """Return the phrase that contains `bar`, which starts at the beat `bar_start`."""
        if bar < 0:
            return Phrase(
                bar_start, metre.bar_beats, "pickup", section=INTRO, intensity=HEAD_INTENSITY, chart_bar=-1
            )
        chorus, chart_bar = divmod(bar, self.chart.bar_count)
        index, bars = self.chart.find_phrase(chart_bar)
        start = bar_start - (chart_bar - bars.start) * metre.bar_beats
        remaining_bars = (self.bar_count or 0) - bar
        is_final = 0 < remaining_bars <= max(bars.stop - chart_bar, min(2, self.chart.bar_count))
        if is_final and chart_bar + remaining_bars != self.chart.bar_count:  # Skip to the chart's last bars.
            start, bars = bar_start, range(self.chart.bar_count - remaining_bars, self.chart.bar_count)
        solo_index = chorus - self.opens_with_head
        is_players_turn = (solo_index * len(self.chart.phrase_starts) + index) % 2 == 1
        is_head = self._is_head(chorus)
        head_intensity = LAST_HEAD_INTENSITY if chorus else HEAD_INTENSITY
        return Phrase(
            start,
            len(bars) * metre.bar_beats,
            chorus=chorus,
            final=is_final,
            index_in_chorus=index,
            section=HEAD if is_head else SOLO,
            opens_section=chart_bar == 0,
            intensity=head_intensity if is_head else SOLO_INTENSITIES[solo_index % len(SOLO_INTENSITIES)],
            melody_rests=self.form_name == "fours" and is_players_turn and not is_head,
            has_fill=bars.stop == self.chart.bar_count and not is_final,
            chart_bar=bars.start,
        )

    def add_chords_and_notes(self, phrase: Phrase, key: Key, metre: Metre, lead: Mapping[str, Any]) -> Phrase:
        """Return `phrase` with the chart's content in `key`. `lead` has the lead voice's controls."""
        assert phrase.chart_bar is not None
        chart, pitch_range = self.chart, (lead["low"], lead["high"])
        bars = range(phrase.chart_bar, phrase.chart_bar + round(phrase.length / metre.bar_beats))
        chords = chart.get_chords(bars, key, metre, phrase.final)
        notes: list[WrittenNote] = []
        if chart.has_head and (bars.start < 0 or self._is_head(phrase.chorus)):
            notes = [_OPENING_REST, *chart.get_notes(bars, key, metre, pitch_range, phrase.final)]
        if chart.has_pickup and bars.stop == chart.bar_count and self._is_head(phrase.chorus + 1):
            pickup = chart.get_notes(range(-len(bars), 0), key, metre, pitch_range)
            notes = [*(note for note in notes if note.onset < pickup[0].onset), *pickup]
        last_chord, is_backing = chords[-1].chord, self.form_name == "backing"
        return phrase._replace(
            label=" ".join(f"{onset:g}:{chord}" for onset, chord in chords),  # Equal changes share a theme.
            closed=last_chord is not None and last_chord.root == key.tonic,
            chords=chords,
            melody_rests=phrase.melody_rests or is_backing,
            written_notes=() if is_backing else tuple(notes),
        )
