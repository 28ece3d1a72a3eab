"""The dashboard: a process that is an OSC client of the server and an HTTP server for the page.

    OSC server  <- UDP ->  connection  <->  hub  <->  tab  <- WebSocket ->  page/

Run it with `python -m oscmem.dashboard --server HOST:PORT`. It must not import numba, even indirectly.
"""
