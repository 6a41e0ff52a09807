"""schemathesis holds a real owner to its own OpenAPI document."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from tests.support.fleet import Fleet


def test_every_answer_is_as_the_document_says(tmp_path):
    fleet = Fleet(tmp_path / "project")
    # A name that generated requests often hit.
    fleet.plan("0")
    (tmp_path / "openapi.json").write_text(fleet.flow("export", "openapi").stdout)
    with fleet.begin("--stay", "--port", "0") as owner:
        try:
            origin = owner.stdout.readline().split()[4].removesuffix("/v1,")
            argv = [Path(sys.executable).with_name("schemathesis"), "run", "openapi.json", "--url", origin]
            argv += ["--header", f"Authorization: Bearer {fleet.read('.git/flow-api.token')}"]
            argv += ["--seed", "1", "--max-examples", "40", "--no-color"]
            # The stream has no end to wait for.
            argv += ["--exclude-path", "/v1/events"]
            environment = os.environ | {"NO_PROXY": "127.0.0.1"}
            done = subprocess.run(argv, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=900)
            assert done.returncode == 0, done.stdout + done.stderr
            assert fleet.json("client", "status")["outcome"] == "observed"
        finally:
            owner.send_signal(signal.SIGTERM)
        assert "Traceback" not in owner.stdout.read()
