"""Errors that came back, and what fixed them before. No model is called."""
