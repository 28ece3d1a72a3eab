"""The audio input: `python -m oscmem.microphone` turns one voice or instrument into `/listen`."""
