"""The real-time OSC server: the socket, the wall clock and the worker process."""
