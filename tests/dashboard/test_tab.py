"""The bounded message queue of a browser tab."""

import asyncio
import json

from oscmem.dashboard.tab import MAX_QUEUE_LENGTH, BrowserTab, MatrixAddress


def dequeue_messages(tab):
    return json.loads(asyncio.run(tab.dequeue_batch()))[1]


def test_full_queue_sets_overflowed_and_stops_growing():
    tab = BrowserTab()
    for index in range(2 * MAX_QUEUE_LENGTH):
        assert tab.overflowed.is_set() == (index > MAX_QUEUE_LENGTH)
        tab.enqueue_message("beat", [index, 1])
    assert len(dequeue_messages(tab)) == MAX_QUEUE_LENGTH


def test_matrix_is_queued_only_if_watched_and_changed():
    tab, watched = BrowserTab(), MatrixAddress(1, "pitch")
    tab.watch_matrix(watched)
    for address, row in (
        (watched, "00"),
        (watched, "00"),
        (MatrixAddress(2, "pitch"), "11"),
        (watched, "ff"),
    ):
        tab.enqueue_matrix("matrix", address, {"rows": [row]})
    assert [payload["rows"] for _, (payload,), _ in dequeue_messages(tab)] == [["00"], ["ff"]]
