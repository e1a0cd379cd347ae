"""NVIDIA's Parakeet TDT recogniser, on ONNX Runtime."""
