"""Training a recipe, adapting a trained model, and choosing its threshold."""
