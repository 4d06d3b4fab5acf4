"""Fine-tuned encoders of the BERT, RoBERTa, XLM-RoBERTa and DistilBERT families, in plain Keras."""
