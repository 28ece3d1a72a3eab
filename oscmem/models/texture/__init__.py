"""A generative model of raw audio with a decaying-resolution memory, trained on the user's recordings."""
