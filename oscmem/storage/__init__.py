"""State capture, versioned archives and atomic file writes."""
