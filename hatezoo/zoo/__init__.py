"""The registry, and everything that is written once for all of its models."""
