"""The saved format, conversion to ONNX, and exports for other programs."""
