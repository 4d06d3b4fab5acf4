"""The `tuned` variant: BiCapsHate's network, free of the paper's limits on its input."""
