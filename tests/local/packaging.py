"""Installing Greppa outside the checkout, from a wheel or from a git URL."""

import re
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

ROOT = Path(__file__).parents[2]
# Exactly what the Dockerfile builds from.
SHIPPED = re.findall(r"^!(.+)", (ROOT / ".dockerignore").read_text(), re.MULTILINE)


def run(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def as_wheel(source):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", source.parent / "dist", source)
    return next((source.parent / "dist").glob("*.whl"))


def as_git_url(source):
    run("git", "init", "--quiet", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", "-c", "user.name=Test", "-c", "user.email=test@example.org", "commit", "-m", "All", cwd=source)
    return f"git+{source.as_uri()}"


def install(requirement, folder):
    """Into a new environment, which borrows this one's libraries but not its link to the checkout."""
    venv.create(folder, symlinks=True)
    python = folder / "bin" / "python"
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-deps", "--no-compile", requirement)
    (libraries,) = folder.glob("lib/python*/site-packages")
    (libraries / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    assert run(python, "-P", "-c", "import greppa; print(greppa.__file__)").startswith(str(libraries))
    files = (path for path in libraries.rglob("*") if path.suffix != ".pyc" and path.is_file())
    return {path.relative_to(libraries): path.read_bytes() for path in files if "dist-info" not in str(path)}


def shipped(folder):
    """A copy of the source, which a test may delete."""
    (source := folder / "source").mkdir()
    run("cp", "-R", *SHIPPED, ".gitignore", source, cwd=ROOT)
    return source
