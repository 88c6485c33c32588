"""Installed outside the checkout, from a wheel and from a git URL alike, `greppa up` does the main job."""

import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import httpx2

from tests.support.journeys import remember_and_recall
from tests.support.up import Up

ROOT = Path(__file__).parent.parent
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


def test_installed_outside_the_checkout(tmp_path, model):
    source = tmp_path / "source"
    source.mkdir()
    run("cp", "-R", *SHIPPED, ".gitignore", source, cwd=ROOT)
    from_git = install(as_git_url(source), tmp_path / "other")
    assert install(as_wheel(source), tmp_path / "environment") == from_git
    shutil.rmtree(source)

    with Up(tmp_path, model.env, command=[str(tmp_path / "environment" / "bin" / "greppa")]) as up:
        page = httpx2.get(up.setup_url, follow_redirects=True).raise_for_status()
        assets = re.findall(r'"(/static/[^"]+)"', page.text)
        assert any(asset.endswith(".css") for asset in assets)
        for asset in [*assets, "/static/admin/css/base.css"]:
            httpx2.get(up.url + asset).raise_for_status()
        with up.client(up.add_user("ana")) as client:
            remember_and_recall(client)
