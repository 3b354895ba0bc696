"""Reading conversations for lessons, by cues or by a model."""
