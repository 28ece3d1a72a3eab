"""Conversion of a MusicXML document to a `Score`."""

from collections import defaultdict
from xml.etree.ElementTree import Element

from oscmem.errors import OscmemError
from oscmem.files import limits
from oscmem.files.musicxml.document import load_document
from oscmem.files.musicxml.instruments import parse_declaration
from oscmem.files.musicxml.part import PartParser
from oscmem.files.staff import Staff, build_score
from oscmem.music.score import Score


def parse_musicxml(data: bytes) -> Score:
    root = load_document(data)
    title = root.findtext("work/work-title") or root.findtext("movement-title") or ""
    declarations = {part.get("id"): part for part in root.iterfind("part-list/score-part")}
    staves: list[Staff] = []
    for part_id, measures in _group_measures(root).items():
        parser = PartParser(parse_declaration(declarations.get(part_id, Element("score-part"))))
        for number, measure in enumerate(measures, 1):
            try:
                parser.parse_measure(measure)
            except (ValueError, OscmemError) as error:
                raise OscmemError(f"bar {number} is invalid ({str(error)[:60]}); export it again") from None
        staves += parser.build_staves()
        limits.check_limit(len(staves), limits.MAX_PARTS, "parts in a tune")
        limits.check_limit(
            sum(len(staff.bars) for staff in staves), limits.MAX_TUNE_NOTES, "bars in all parts"
        )
    return build_score(staves, " ".join(title.split()), are_bars_aligned=True)


def _group_measures(root: Element) -> dict[str | None, list[Element]]:
    """Return, by part id, the element that holds each measure's notes in a part-wise or time-wise score."""
    measures: dict[str | None, list[Element]] = defaultdict(list)
    for part in root.iterfind("part"):
        measures[part.get("id")] += part.findall("measure")
    for part in root.iterfind("measure/part"):
        measures[part.get("id")].append(part)
    return measures
