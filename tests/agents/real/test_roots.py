"""Each real program, started in a package of a monorepo."""

from tests.agents.real.model_server import Read, Say, Write
from tests.agents.real.programs import SETTINGS
from tests.support.desk import Desk


def test_a_builder_reads_its_neighbour_and_writes_the_lock_file_at_the_top(program, model, repository):
    neighbour = repository.write("packages/lib/index.js", "only-in-the-neighbour\n")
    root = repository.write("packages/app/check", "true\n").parent
    model.script += [Read(str(neighbour)), Write(str(repository.root / "top.lock"), "locked\n"), Say("Done.")]
    # The protocol gives an agent one folder, so the user has to tell this one of the rest.
    options = ["--include-directories=../.."] if program == "acp" else []
    desk = Desk(repository, agents={"default": SETTINGS[program] | {"options": options}})
    desk.ask(cwd=root, outputs=["../../top.lock"], commands=["sh check"])
    assert model.heard("only-in-the-neighbour")
    assert repository.read("top.lock") == "locked\n"
