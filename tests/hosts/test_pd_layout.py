"""The layout of every canvas of every Pd patch."""

from itertools import combinations

import pytest

from tests.hosts.pd_geometry import PD_DIRECTORY, parse_canvases


@pytest.mark.parametrize("path", sorted(PD_DIRECTORY.rglob("*.pd")), ids=lambda path: path.name)
def test_boxes_do_not_overlap_and_cords_run_downwards_between_them(path):
    for boxes, cords in parse_canvases(path):
        assert not [pair for pair in combinations(boxes, 2) if pair[0].overlaps(pair[1])]
        assert not [cord for cord in cords if cord.source.y + cord.source.height >= cord.target.y]
        assert not [(cord, box) for cord in cords for box in boxes if cord.passes_through(box)]
