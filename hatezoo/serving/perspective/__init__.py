"""A stand-in for the `comments.analyze` method of Google's Perspective API."""
