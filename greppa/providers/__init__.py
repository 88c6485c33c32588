"""Model clients: the only package that imports openai and onnxruntime."""

import os

# Both libraries report usage to their makers by default, and read these as they load.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
