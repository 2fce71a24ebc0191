"""The kinds of detector: our own networks, Hugging Face classifiers, ONNX exports, and ensembles of them."""
