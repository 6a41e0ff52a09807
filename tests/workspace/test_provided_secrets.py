"""A secret in a provided file reaches no prompt, log or commit."""

import pytest

from dodo_flow.base import secrets
from dodo_flow.base.secrets import guarded_secrets, redact
from dodo_flow.workspace.secret_guard import added_secrets
from tests.support.sflow import CHANGE, CONTRACT
from tests.support.workspaces import loaded, shell

VALUE = "made_up_0123456789"


def leaked_secrets(data):
    return sorted({name for value, name in guarded_secrets().items() if value in data})


@pytest.fixture(autouse=True)
def nothing_learned(monkeypatch):
    monkeypatch.setattr(secrets, "_learned", {})


def provide(project, text=f"API_KEY={VALUE}\n"):
    project.write(".git/info/exclude", ".env\n")
    project.write(".env", text)
    project.configure(workspace={"copy": [".env"]})


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".env", f"\ufeffAPI_KEY={VALUE}\r\n"),
        (".env.local", f"A=1\nexport API_KEY = '{VALUE}' # mine\n"),
        (".envrc", f'API_KEY="{VALUE}"'),
        (".env", f"API_KEY={VALUE} # it's mine\n"),
        (".env", f"DATABASE_HOST=postgres://me:{VALUE}@db/shop"),
        (".npmrc", f"//example.invalid/:_authToken={VALUE}"),
        ("local.json", f'{{"port": 1, "api": {{"apiKey": "{VALUE}"}}}}'),
        ("config/deep/secrets.yaml", f"mail:\n  password: {VALUE}\n"),
        ("config/master.key", f"{VALUE}\n"),
    ],
)
@pytest.mark.parametrize("way", ["copy", "link"])
def test_a_secret_is_masked_however_it_is_written(repository, path, text, way):
    repository.write(path, text)
    with loaded(repository, **{way: [path.split("/")[0]]}) as workspace:
        said = workspace.run(["echo", f"refused: {VALUE}."], timeout=30).stdout
    assert said.startswith("refused: [redacted ")
    assert len(leaked_secrets(VALUE.encode())) == 1


def test_a_key_of_several_lines_and_one_that_set_up_fetched_are_masked(repository):
    with loaded(repository, setup=r"""printf '%s' 'SIGNING_KEY="first line\nsecond line"' > .env"""):
        assert redact("first line\nsecond line") == redact(r"first line\nsecond line") == "[redacted SIGNING_KEY]"


def test_settings_that_only_sound_secret_are_left(repository):
    text = "AUTH_URL=http://localhost:3000/api/auth\nAUTH_PROVIDER=keycloak\nAPI_KEY=${OTHER_KEY}\nREGION=eu-west-1\n"
    repository.write(".env", text)
    with loaded(repository, copy=[".env"]):
        assert (redact(text), leaked_secrets(text.encode())) == (text, [])


def test_only_a_value_that_the_repository_lacks_is_a_leak(repository):
    repository.write(".env.example", "TEST_KEY=placeholder\n")
    repository.commit("An example")
    repository.write(".env", f"TEST_KEY=placeholder\nAPI_KEY={VALUE}\n")
    with loaded(repository, copy=[".env"]) as workspace:
        shell(workspace, r"{ printf '\0'; cat .env; } > dump")
        found = added_secrets(workspace.repository, "HEAD", workspace.capture())
    assert found == ["dump:2 holds the value of the secret API_KEY"]


@pytest.mark.slow
def test_what_a_check_prints_and_an_agent_repeats_is_masked_and_its_patch_is_not_committed(planned):
    provide(planned)
    planned.replace(CONTRACT, "run: sh tests/one.sh", "run: cat .env && sh tests/one.sh")
    planned.commit("A secret")
    planned.approve().script("""
        build("one", 1)
        write("calc/one.sh", "exit 1" if attempt == 1 else "echo 1 # " + read(".env"))
        print(read(".env"))
        done = True
    """)
    built = planned.flow("build", "task:1.1", "--mode", "inline", exit=1)
    assert "calc/one.sh:1 holds the value of the secret API_KEY" in built.output
    logged = planned.flow("log", "--last").output
    assert "[redacted API_KEY]" in logged
    assert VALUE not in built.output + logged + planned.last_prompt("task:1.1") + planned.git("log", "--all", "-p")


@pytest.mark.slow
def test_a_secret_that_a_person_pasted_in_a_plan_is_not_committed(planned):
    provide(planned)
    planned.write(f"{CHANGE}/feedback.md", f"Use {VALUE}.\n")
    planned.flow("build", exit=3)
    assert "feedback.md:1 holds the value of the secret API_KEY" in planned.flow("approve", "--yes", exit=1).stderr
    assert VALUE not in planned.git("log", "--all", "-p")
