"""Few-shot transfer learning: a new head on a frozen tuned BiCapsHate, without TensorFlow."""
