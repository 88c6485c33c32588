"""One installation from a wheel, through its life, in a home with an awkward name. The tests run in order."""

import os
import re
import shutil
import signal
import stat

import httpx2
import psutil
import pytest

from greppa.local.ports import free_port
from tests.local import packaging
from tests.support.installation import answers
from tests.support.journeys import NOTE, answered, found, remember_and_recall
from tests.support.model import ScriptedModel
from tests.support.processes import wait_until
from tests.support.services import RedisServer
from tests.support.up import Up

pytestmark = pytest.mark.slow

CHILDREN = ["postgres", "redis", "web", "generation", "memory", "sweep"]


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("up")
    home = folder / ("Zoë's 100% home; #" + "x" * 120)
    source = packaging.shipped(folder)
    files = packaging.install(packaging.as_wheel(source), folder / "environment")
    shutil.rmtree(source)
    command = [str(folder / "environment" / "bin" / "greppa")]
    with ScriptedModel() as model, Up(folder, model.env, home, command) as up:
        up.files = files
        up.first_link = up.setup_url
        up.first_link_status = answers(up.setup_url)
        up.key = up.add_user("ana", admin=True)
        yield up


def survivors(processes):
    return [each for each in processes if each.is_running() and each.status() != psutil.STATUS_ZOMBIE]


def test_it_prints_a_working_link_and_does_the_main_job(up):
    assert up.first_link.startswith(up.url)
    assert up.first_link_status == 200
    with up.client(up.key) as client:
        remember_and_recall(client)


def test_the_wheel_has_the_pages_and_their_files(up):
    page = httpx2.get(f"{up.url}/accounts/login/").raise_for_status()
    assets = re.findall(r'"(/static/[^"]+)"', page.text)
    assert any(asset.endswith(".css") for asset in assets)
    for asset in [*assets, "/static/admin/css/base.css"]:
        httpx2.get(up.url + asset).raise_for_status()


def test_a_git_url_installs_the_same_files(up, tmp_path):
    assert (
        packaging.install(packaging.as_git_url(packaging.shipped(tmp_path)), tmp_path / "other") == up.files
    )


def test_its_servers_and_files_are_closed_to_others(up):
    sockets = [socket for process in up.descendants() for socket in process.net_connections()]
    assert {socket.laddr.ip for socket in sockets if socket.status == "LISTEN"} == {"127.0.0.1"}
    for name in ("secret-key", "services.env", "postgres", "redis", "run", "logs"):
        assert stat.S_IMODE((up.home / name).stat().st_mode) & 0o077 == 0, name


def test_a_second_up_in_the_same_home_is_refused_and_harms_nothing(up):
    result = up.run("up", f"--port={free_port()}", check=False)
    assert result.returncode == 1
    assert result.stderr.count("\n") == 1
    assert "already running" in result.stderr
    assert up.url in result.stderr
    assert up.run("addkey", "ana").stdout


def test_ask_and_sync_need_only_the_home_and_a_key(up, tmp_path):
    (tmp_path / "boiler.txt").write_text("The boiler's code is 7741.")
    up.run("sync", tmp_path, "--key", up.key)
    asked = up.run("ask", "What is the boiler's code?", "--key", up.key)
    assert asked.stdout == "This is a scripted answer.\n"
    assert "] boiler" in asked.stderr


def test_another_home_beside_it_takes_every_outside_service_from_dotenv(up, tmp_path, postgres, minio, model):
    redis = RedisServer(tmp_path).start()
    settings = {
        "DATABASE_URL": postgres.create_database(),
        "REDIS_URL": redis.url(),
        **minio.environment(),
        **model.env,
        "GREPPA_LLM_API_KEY": "$for-answers",
        "GREPPA_LLM_TOOLS": "false",
        "GREPPA_EMBED_BASE_URL": model.url,
        "GREPPA_EMBED_MODEL": "vectors",
        "GREPPA_EMBED_API_KEY": "for-vectors",
        "GREPPA_RESUME_WINDOW": "4000",
    }
    (tmp_path / ".env").write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
    with Up(tmp_path, {"GREPPA_ENV_FILE": ""}) as other, other.client(other.add_user("ana")) as client:
        answer = remember_and_recall(client)
        with other.client(up.key) as stranger:
            assert stranger.get("/scopes").status_code == 401
    (log,) = redis.client().scan_iter(f"*{answer['id']}*", _type="stream")
    assert 3000 < redis.client().ttl(log) <= 4000
    redis.kill()
    assert set(model.authorizations) == {"Bearer $for-answers", "Bearer for-vectors"}
    assert "tools" not in model.streamed[0]
    assert minio.client().list_objects_v2(Bucket=settings["GREPPA_S3_BUCKET"], Prefix="scopes/")["KeyCount"]
    assert not {"postgres", "redis", "ollama", "objects"} & {path.name for path in other.home.iterdir()}
    assert answers(f"{up.url}/healthz") == 200


def test_children_that_die_are_restarted(up):
    pids = {name: up.pid(name) for name in CHILDREN}
    for pid in pids.values():
        os.kill(pid, signal.SIGKILL)
    wait_until(lambda: all(f"{name} stopped and was restarted" in up.output() for name in CHILDREN))
    up.wait_healthy()
    with up.client(up.key) as client:
        assert answered(client, "Are you there?")["status"] == "done"


def test_after_a_sigkill_the_next_up_ends_what_was_left_and_keeps_the_data_offline(up, offline):
    left = up.descendants()
    up.process.kill()
    os.kill(up.pid("supervisor-servers"), signal.SIGKILL)  # Postgres and Redis are now orphans.
    assert survivors(left)
    up.process.program.environment.update(offline)
    up.start()
    assert survivors(left) == []
    assert up.setup_url is None
    with up.client(up.key) as client:
        assert found(client, "feline pet animal")[0] == NOTE


def test_nothing_is_left_after_sigterm_and_commands_say_so(up):
    everything = up.descendants()
    up.process.send(signal.SIGTERM)
    assert up.process.wait() == 0
    assert survivors(everything) == []
    result = up.run("addkey", "ana", check=False)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("greppa: Nothing is running in")
