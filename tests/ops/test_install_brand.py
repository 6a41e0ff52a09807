"""`flow install brand`, with the real npm and a registry of this test's own on loopback."""

import io
import json
import shutil
import tarfile
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

pytestmark = pytest.mark.slow

BRAND = "openspec/brands/crumb.md"


@pytest.fixture
def registry(tmp_path, monkeypatch):
    if not shutil.which("npm"):
        pytest.skip("npm is not installed")
    (served := tmp_path / "registry").mkdir()
    script = f"touch {tmp_path}/ran"
    about = {"name": "getdesign", "version": "1.0.0", "scripts": dict.fromkeys(("prepare", "postinstall"), script)}
    files = {"package.json": json.dumps(about), "templates/crumb.app.md": "# Crumb\n", "README.md": "No brand.\n"}
    with tarfile.open(served / "package.tgz", "w:gz") as package:
        for name, text in files.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(text)
            package.addfile(member, io.BytesIO(text.encode()))
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=served)) as server:
        origin = f"http://127.0.0.1:{server.server_port}"
        versions = {"1.0.0": about | {"dist": {"tarball": f"{origin}/package.tgz"}}}
        listing = {"name": "getdesign", "dist-tags": {"latest": "1.0.0"}, "versions": versions}
        (served / "getdesign").write_text(json.dumps(listing))
        for name, value in {"registry": origin, "update_notifier": "false", "noproxy": "127.0.0.1"}.items():
            monkeypatch.setenv(f"npm_config_{name}", value)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield served
        server.shutdown()


def test_the_command_that_a_build_names_fetches_one_file_and_runs_nothing(scenario, registry):
    scenario.write("index.html", "<p>Bread</p>\n")
    scenario.git("init", "-q")
    scenario.configure()
    scenario.commit("Start")
    scenario.flow("new", "look", "A warm look. Brand reference: Crumb", "--workflow", "restyle")
    assert "flow install brand crumb" in scenario.flow("build", exit=1).output
    assert scenario.calls() == []

    before = scenario.contents()
    scenario.flow("install", "brand", "crumb")
    assert scenario.contents() == before | {BRAND: b"# Crumb\n"}
    assert not (registry.parent / "ran").exists()
    scenario.script("done = True")
    scenario.flow("build", exit=None)
    assert "# Crumb" in scenario.last_prompt("ui-design")

    scenario.write(BRAND, "Mine.\n")
    assert "left alone" in scenario.flow("install", "brand", "Crumb").stdout
    assert scenario.read(BRAND) == "Mine.\n"


def test_a_failure_says_why_and_writes_nothing(repository, registry):
    before = repository.contents()
    assert "crumb.app" in repository.flow("install", "brand", "crumb.ap", exit=2).stderr
    assert "no name of a brand" in repository.flow("install", "brand", "../crumb", exit=2).stderr
    (registry / "getdesign").unlink()
    assert "404" in repository.flow("install", "brand", "crumb", exit=1).stderr
    assert repository.contents() == before
