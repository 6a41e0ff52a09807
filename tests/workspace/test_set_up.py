"""Set-up follows the tree under test, and runs no more often than that takes."""

import re

import pytest

from dodo_flow.base.errors import FlowError
from tests.support.workspaces import loaded, shell

INSTALL = "mkdir -p web/node_modules; cat package.json > web/node_modules/installed"
COMPILE = "mkdir -p dist; cp app dist/app"


@pytest.fixture
def project(repository):
    shell(repository, "mkdir web; echo old | tee app package.json web/page; echo dist > .gitignore")
    repository.commit("An app")
    return repository


@pytest.fixture
def counted(tmp_path):
    return f"echo x >> {tmp_path}/runs; "


def runs(tmp_path):
    return (tmp_path / "runs").read_text().count("x")


def edit(workspace, script, **options):
    """Load the tree that `script` makes of the present one."""
    shell(workspace, script)
    workspace.load(tree := workspace.capture(), head=workspace.repository.head(), **options)
    return tree


@pytest.mark.parametrize("output", ["dist/app", "web/app.js", "../app", "web/node_modules/.pnpm/app@file+app/app"])
def test_what_set_up_compiled_is_never_older_than_the_code(project, output):
    with loaded(project, setup=f"{INSTALL}; mkdir -p $(dirname {output}); cp a?p {output}") as workspace:
        edit(workspace, "echo new > app")
        assert shell(workspace, f"cat {output}") == "new\n"
        workspace.load("HEAD", head=workspace.repository.head())
        assert shell(workspace, f"cat {output}") == "old\n"


@pytest.mark.parametrize("file", ["Cargo.toml", "api/go.mod", "Gemfile", "requirements/dev.txt", "tools/install.sh"])
def test_installed_dependencies_go_by_their_files_alone(project, counted, tmp_path, file):
    with loaded(project, setup=f"{counted}{INSTALL} # as in tools/install.sh") as workspace:
        edit(workspace, "echo new > app")
        assert runs(tmp_path) == 1
        edit(workspace, f"mkdir -p $(dirname {file}); echo new > {file}")
        assert runs(tmp_path) == 2


def test_going_back_and_forth_between_two_trees_neither_installs_nor_copies_again(project, counted, tmp_path):
    shell(project, "mkdir data; echo mine > data/file")
    with loaded(project, setup=counted + INSTALL, link=["data"]) as workspace:
        show = "cat web/node_modules/* data/*; stat -c %z web/node_modules/installed data/file"
        seen = {"HEAD": shell(workspace, show)}
        tree = edit(workspace, "echo new > package.json")
        seen[tree] = shell(workspace, show)
        assert [text.split()[:2] for text in seen.values()] == [["old", "mine"], ["new", "mine"]]
        for each in [*seen, *seen]:
            shell(workspace, "echo patched > web/node_modules/stray")
            workspace.load(each, head=workspace.repository.head())
            assert shell(workspace, show) == seen[each]
    assert runs(tmp_path) == 2


def test_an_exact_set_up_is_of_that_very_tree_but_for_the_plans(project, counted, tmp_path):
    with loaded(project, setup=f"{counted}mkdir node_modules; cp a?p node_modules") as workspace:
        edit(workspace, "echo new > app", exact_setup=True)
        edit(workspace, "mkdir -p openspec; echo plan > openspec/plan.md", exact_setup=True)
        assert (shell(workspace, "cat node_modules/app"), runs(tmp_path)) == ("new\n", 2)
        edit(workspace, "echo new > package.json", provision=False)
        assert runs(tmp_path) == 2


@pytest.mark.parametrize(("more", "expected"), [("", 1), ("; touch dist/extra", 2)])
def test_set_up_is_not_repeated_for_what_the_build_makes_too(project, counted, tmp_path, more, expected):
    (project.root / "make.sh").write_text(COMPILE)
    project.commit("A build")
    with loaded(project, setup=f"{counted}{INSTALL}; sh make.sh{more}", build=COMPILE) as workspace:
        edit(workspace, "echo new > app")
        assert "old" not in shell(workspace, "cat dist/app 2>&1 || true")
        assert workspace.compile() is None
        assert (shell(workspace, "cat dist/app"), runs(tmp_path)) == ("new\n", expected)


def test_the_build_runs_once_for_each_load_and_stops_at_a_failure(project, counted, tmp_path):
    with loaded(project, build=[f"{counted}grep old app || exit 3", "touch built"]) as workspace:
        assert [workspace.compile(), workspace.compile(), runs(tmp_path)] == [None, None, 1]
        edit(workspace, "rm built; echo new > app")
        assert [workspace.compile().exit_code, workspace.compile().exit_code, runs(tmp_path)] == [3, 3, 2]
        assert not (workspace.root / "built").exists()


def test_a_failed_set_up_leaves_nothing_for_the_next_tree(project):
    with loaded(project, setup=f"{INSTALL}; grep -q old package.json") as workspace:
        with pytest.raises(FlowError, match="set-up failed"):
            edit(workspace, "echo new > package.json")
        workspace.load("HEAD", head=workspace.repository.head())
        assert shell(workspace, "cat web/node_modules/installed") == "old\n"


def test_doctor_says_where_a_command_that_compiles_belongs(project):
    shell(project, COMPILE)
    project.write("flow.yaml", "checks: [cat dist/app]")
    assert "has dist, which git ignores" in project.flow("doctor", exit=1).output
    project.write("flow.yaml", f"checks: [cat dist/app]\nworkspace:\n  setup: {COMPILE}")
    assert "under workspace.build" in project.flow("doctor").output


@pytest.mark.parametrize(
    ("manifest", "build"),
    [
        ('"scripts": {"test": "jest", "prepare": "husky && tsc"}', "npm run prepare"),
        ('"workspaces": ["lib"], "scripts": {"test": "jest", "build": "tsc -b"}', "npm run build"),
        ('"scripts": {"test": "jest", "prepare": "husky", "build": "next build"}', None),
    ],
)
def test_init_names_the_script_that_compiles_what_tests_import(folder, manifest, build):
    folder.write("package.json", f"{{{manifest}}}")
    folder.write("lib/package.json", '{"scripts": {"test": "jest"}}')
    folder.flow("init")
    assert re.findall('(?m)^  build: "(.*)"', folder.read("flow.yaml")) == ([build] if build else [])


@pytest.mark.slow
def test_an_ignored_file_is_kept_for_an_agent_that_asks_to_have_it_tracked(approved):
    approved.write(".gitignore", "calc/*.sh\n")
    approved.commit("Ignore")
    approved.script("""
        if done := role == "build-executor":
            if ".gitignore" in os.environ["FLOW_OUTPUTS"].split():
                write(".gitignore", "")
            else:
                build("one", 1)
                print(json.dumps({"status": "blocked", "reason": "It is ignored.", "paths": [".gitignore"]}))
    """)
    approved.flow("build", "task:1.1", exit=3)
    approved.flow("accept", "--candidate", "task:1.1")
    approved.approve().flow("build", "task:1.1")
    assert approved.git("show", "HEAD:calc/one.sh").strip() == "echo 1"
    assert approved.calls() == ["task:1.1", "task:1.1", "task:1.1/review"]
