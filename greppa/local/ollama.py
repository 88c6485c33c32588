"""The starter model on an installation's own Ollama. It is imported once per machine, whole or not at all."""

import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import httpx2
import huggingface_hub

from greppa.home import Home
from greppa.local import packages, probing
from greppa.local.errors import StartError
from greppa.local.ports import LOOPBACK, free_port
from greppa.local.program import Program
from greppa.local.progress import step
from greppa.local.supervisor import READY_SECONDS, Supervisor

# Room for the recalled passages and an answer; a longer prompt takes minutes on a small processor.
CONTEXT_TOKENS = 4096
# A title or a summary in progress must not make an answer wait for its end.
PARALLEL_REQUESTS = 2
# Half the size and twice the speed of the published weights, at no noticeable loss.
QUANTISATION = "q8_0"
SMALL_FILES = ["*.json", "merges.txt", "tokenizer.model"]


@dataclass(frozen=True)
class Ollama:
    home: Home
    hub_name: str
    # 0 leaves it to Ollama, which takes one for each core.
    threads: int = 0
    port: int = field(default_factory=free_port)

    @property
    def model(self) -> str:
        return self.hub_name.rpartition("/")[2].lower()

    def open(self) -> dict[str, str]:
        """Load the model, and return the settings that lead to it."""
        self._load()
        return {
            "GREPPA_LLM_BASE_URL": f"{self._address}/v1",
            "GREPPA_LLM_MODEL": self.model,
            "GREPPA_LLM_TOOLS": "false",
            "GREPPA_LLM_CONTEXT": str(CONTEXT_TOKENS),
            "GREPPA_LLM_TOKENIZER": self.hub_name,
            "GREPPA_LLM_STARTER": "true",
        }

    def prepare(self) -> Program:
        """Install Ollama and import the model, unless that is done, and say how to run it."""
        # Ollama keeps the number of threads with the model.
        name = self.hub_name.replace("/", "--") + (f"--{self.threads}" if self.threads else "")
        models = packages.downloads_folder() / "models" / name
        folder = self.home.path / "ollama"
        folder.mkdir(exist_ok=True)
        program = Program(
            name="ollama",
            command=[str(packages.install(packages.OLLAMA) / "ollama"), "serve"],
            folder=folder,
            environment={
                "HOME": str(folder),
                "OLLAMA_HOST": self._address,
                "OLLAMA_MODELS": str(models),
                "OLLAMA_NO_CLOUD": "1",
                "OLLAMA_CONTEXT_LENGTH": str(CONTEXT_TOKENS),
                "OLLAMA_NUM_PARALLEL": str(PARALLEL_REQUESTS),
            },
        )
        packages.fill_once(models, lambda: self._import(program))
        return program

    def is_ready(self) -> bool:
        return probing.status(self._address) == 200

    def _load(self) -> None:
        """Now, so that the first answer does not wait and a broken one is reported."""
        url = f"{self._address}/api/generate"
        try:
            httpx2.post(
                url, json={"model": self.model}, timeout=READY_SECONDS, trust_env=False
            ).raise_for_status()
        except httpx2.HTTPError as error:
            raise StartError(
                f"Ollama could not load {self.hub_name}. See {self.home.log('ollama')}."
            ) from error

    def _import(self, program: Program) -> None:
        """On a server of its own, because importing leaves a server holding about 500 MB."""
        weights, models = self._download(), Path(program.environment["OLLAMA_MODELS"])
        with (
            step("Preparing the starter model (only the first time)"),
            tempfile.TemporaryDirectory(dir=models) as source,
            Supervisor(self.home, "import", [program]) as supervisor,
        ):
            # The hub's cache holds links, and Ollama refuses a link that leads out of the folder.
            shutil.copytree(weights, source, dirs_exist_ok=True)
            threads = f"PARAMETER num_thread {self.threads}\n" if self.threads else ""
            Path(source, "Modelfile").write_text(f"FROM .\n{threads}")
            supervisor.wait_until(self.is_ready, "Ollama")
            result = subprocess.run(
                [program.command[0], "create", "--quantize", QUANTISATION, self.model],
                cwd=source,
                env={**os.environ, **program.environment},
                capture_output=True,
                text=True,
            )
        if result.returncode:
            cause = result.stderr.rpartition("Error:")[2].strip()
            raise StartError(f"Ollama could not import {self.hub_name}: {cause}. Check GREPPA_STARTER_MODEL.")
        _remove_unused_blobs(models)

    def _download(self) -> str:
        try:
            with step(f"Downloading the starter model, {self.hub_name}", own_progress=True):
                folder = huggingface_hub.snapshot_download(
                    self.hub_name, allow_patterns=SMALL_FILES, ignore_patterns="*/*"
                )
                # On this thread: Ctrl-C would have to wait for a snapshot's threads to finish.
                for name in _weight_files(Path(folder)):
                    huggingface_hub.hf_hub_download(self.hub_name, name)
                return folder
        except Exception as error:  # The hub's, its HTTP client's and the disk's errors share no base class.
            cause = str(error).strip().partition("\n")[0]
            raise StartError(
                f"Could not download the starter model {self.hub_name}: {cause} Check the network and "
                "GREPPA_STARTER_MODEL, or name a model server with GREPPA_LLM_BASE_URL and GREPPA_LLM_MODEL."
            ) from error

    @property
    def _address(self) -> str:
        return f"http://{LOOPBACK}:{self.port}"


def _weight_files(folder: Path) -> set[str]:
    index = folder / "model.safetensors.index.json"
    return (
        set(json.loads(index.read_text())["weight_map"].values()) if index.exists() else {"model.safetensors"}
    )


def _remove_unused_blobs(models: Path) -> None:
    """An import leaves two unquantised copies of the model."""
    manifests = "".join(path.read_text() for path in (models / "manifests").rglob("*") if path.is_file())
    for blob in (models / "blobs").iterdir():
        if blob.name.replace("-", ":") not in manifests:
            blob.unlink()
