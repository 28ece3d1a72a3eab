"""Operating-system services: directories, thread priorities and child processes."""
