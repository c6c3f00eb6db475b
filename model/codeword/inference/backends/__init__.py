"""Backends that run the encoder: ONNX Runtime, PyTorch, and a remote process."""
