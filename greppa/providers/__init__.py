"""Model clients: the only package that imports openai and onnxruntime."""
