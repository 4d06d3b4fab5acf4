"""Putting a model to work: the HTTP service and its page, and scoring on many cores."""
