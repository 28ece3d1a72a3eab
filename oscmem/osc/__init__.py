"""The OSC wire format, the command and reply tables, and a client. Nothing here imports numba."""
