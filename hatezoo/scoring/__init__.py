"""Scoring posts and files with a trained model, and explaining its scores."""
