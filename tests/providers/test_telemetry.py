import subprocess
import sys

LOAD = "from greppa.providers import sessions; sessions.onnxruntime.SessionOptions()"


def test_onnx_runtime_keeps_no_device_id_and_no_events_to_upload(tmp_path):
    subprocess.run([sys.executable, "-c", LOAD], env={"HOME": str(tmp_path)}, check=True)
    assert list(tmp_path.rglob("*")) == []
