"""The real `greppa up`, run as a person would run it, with only a home and the given settings."""

import os
import re
import signal

import psutil

from greppa.local.ports import LOOPBACK, free_port
from greppa.local.program import Program
from greppa.local.up import GREPPA
from tests.support.installation import Site, bare_environment, run_greppa
from tests.support.processes import Process, wait_until

# The smallest model that holds a conversation, on one thread because other tests run beside it.
SMALL_MODEL = {"GREPPA_STARTER_MODEL": "HuggingFaceTB/SmolLM2-135M-Instruct", "GREPPA_STARTER_THREADS": "1"}


class Up(Site):
    # The first run on a machine downloads and imports the model.
    start_seconds = 280

    def __init__(self, folder, env=SMALL_MODEL, home=None, command=GREPPA, user=None):
        self.folder = folder
        self.home = home or folder / "home"
        self.port = free_port()
        self.url = f"http://{LOOPBACK}:{self.port}"
        self.command = command
        settings = {"GREPPA_HOME": str(self.home), **env}
        program = Program(
            "up", [*command, "up", f"--port={self.port}"], folder, settings, user, signal.SIGINT
        )
        self.process = Process(program, folder / f"up-{self.port}.log", base_environment=bare_environment())

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()

    def start(self):
        if not self.process.running:
            self.process.log_path.write_text("")
            self.process.start(wait=False)
        wait_until(
            lambda: "Ctrl-C" in self.output() or not self.process.running, "up", self.start_seconds, 0.1
        )
        assert self.process.running, self.logs()
        return self

    def stop(self):
        """Ctrl-C. Returns the exit status."""
        return self.process.stop()

    def output(self):
        return self.process.log()

    @property
    def setup_url(self):
        """The link to the first account, if the last start printed one."""
        found = re.search(r"first account at (\S+)", self.output())
        return found and found[1]

    def run(self, *arguments, **options):
        return run_greppa(*arguments, env={"GREPPA_HOME": str(self.home)}, command=self.command, **options)

    def pid(self, name):
        return int((self.home / "run" / f"{name}.pid").read_text().split()[0])

    def descendants(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def logs(self):
        tails = (
            f"--- {path.name}\n{path.read_text(errors='replace')[-3000:]}"
            for path in self.home.glob("logs/*.log")
        )
        return os.linesep.join([self.output(), *tails])
