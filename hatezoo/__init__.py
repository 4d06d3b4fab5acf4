"""Hate-speech detectors from the literature."""
