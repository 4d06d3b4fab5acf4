"""BERT and its relatives in plain Keras, fine-tuned from a Hugging Face checkpoint."""
