"""Following of a player's harmony: chords, progression and key."""
