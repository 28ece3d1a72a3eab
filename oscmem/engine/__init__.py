"""The pure engine: it uses no wall clock, socket, file or thread. The entry point is `engine.Engine`."""
