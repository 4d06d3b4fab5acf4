"""The network of an adapted model: a frozen tuned BiCapsHate and TF-IDF, under a new head."""
