import random
import shutil

import pytest

from dodo_flow.documents.openspec.spec_parts import parts_of, swapped, swaps_between
from dodo_flow.graph.project import Project as FlowProject
from dodo_flow.ops.archive.reopening import plan_reopen
from dodo_flow.store.journal import Journal, WritePlan
from tests.support.living import LOCK, SPEC, open_shop, statuses
from tests.support.project import Project
from tests.support.specs import MAIN, delta, limit, removal, rename, requirement, scenario, spec, write_change

RETURNS, LABELS, FEES = map(requirement, ("Returns", "Labels", "Fees"))
BY_PHONE = delta(modified=limit(told="by phone"))
EVERYTHING = delta(added=FEES, modified=limit(5), removed=removal("Returns"), renamed=rename("Labels", "Tags"))
TIDY = spec(limit(), RETURNS, LABELS)


def start(project, **deltas):
    project.write(MAIN, TIDY)
    for name, text in deltas.items():
        write_change(project, name, text)


def archive(project, *names):
    for name in names:
        project.flow("archive", name, "--yes")


def refused(project, name, exit=1):
    before = project.contents()
    output = project.flow("reopen", name, exit=exit).stderr
    assert project.contents() == before
    return output


def shallow_clone(project):
    project.git("clone", "-q", "--depth=1", f"file://{project.root}", str(project.root.with_name("shallow")))
    return Project(project.root.with_name("shallow"))


def forget_records(project):
    for record in project.root.glob("openspec/changes/archive/*/flow.replaced"):
        record.unlink()


@pytest.mark.parametrize(
    "saved",
    [
        TIDY,
        "\ufeff" + TIDY.replace("\n", "\r\n"),
        TIDY.replace("\n\n### ", "\n### ").rstrip(),
        TIDY.replace("\n\n### Requirement: Labels", "\n\n> A note.\n\n\n### Requirement: Labels")
        + "\n## Notes\nEnd.\n\n",
    ],
    ids=["tidy", "windows", "cramped", "notes"],
)
def test_reopening_gives_back_every_byte(folder, saved):
    folder.write(MAIN, saved.encode())
    write_change(folder, "a", EVERYTHING)
    write_change(folder, "a", delta(added=FEES), "new/one")
    before = folder.contents()
    archive(folder, "a")
    archived = folder.contents()

    assert "+A grower SHALL take at most 3" in folder.flow("reopen", "a", "-n").stdout
    assert folder.contents() == archived
    folder.flow("reopen", "a")
    assert folder.contents() == before
    archive(folder, "a")
    assert folder.contents() == archived


@pytest.mark.slow
def test_a_retired_capability_and_unmerged_deltas_come_back(folder):
    folder.write(MAIN, spec(RETURNS))
    write_change(folder, "a", delta(removed=removal("Returns")))
    folder.write("openspec/changes/a/.openspec.yaml", "schema: spec-driven\nretire_capabilities: true\n")
    before = folder.contents()
    for flags in ([], ["--skip-specs"]):
        folder.flow("archive", "a", "--yes", *flags)
        folder.flow("reopen", "a")
        assert folder.contents() == before


@pytest.mark.slow
def test_the_locks_of_the_main_specs_come_back(repository):
    shop = open_shop(repository)
    text = delta(
        modified=requirement("Total", "The cart SHALL round.", scenario("Total")), renamed=rename("Shipping", "Post")
    )
    write_change(shop, "a", text, "cart")
    before = shop.contents()
    archive(shop, "a")
    assert shop.contents()[LOCK] != before[LOCK]
    shop.flow("reopen", "a")
    assert shop.contents() == before

    archive(shop, "a")
    shop.replace(SPEC, "ship for 5", "ship for 6")
    shop.flow("reopen", "a")
    assert statuses(shop) == {"Total": "fresh", "Shipping": "stale", "Empty": "missing"}


@pytest.mark.slow
def test_a_built_change_is_complete_again_in_a_shallow_clone(closed):
    before = closed.contents()
    archive(closed, "demo")
    closed.commit("Archive")
    clone = shallow_clone(closed)
    clone.flow("reopen", "demo")
    assert clone.contents() == before
    clone.flow("build", "closing")
    assert closed.calls() == []


def test_an_archive_writes_in_no_other_change(folder):
    start(folder, a=delta(modified=limit(5)), b=BY_PHONE)
    archive(folder, "a")
    assert [path for path in folder.contents() if "/b/" in path] == ["openspec/changes/b/specs/seeds/spec.md"]


@pytest.mark.slow
def test_a_later_change_of_the_same_name_is_not_given_the_old_base(folder):
    start(folder, a=delta(modified=limit(5)), b=BY_PHONE)
    archive(folder, "a", "b")
    (archived,) = folder.root.glob("openspec/changes/archive/*-b")
    archived.rename(archived.with_name("2020-01-01-b"))
    write_change(folder, "b", delta(modified=limit(3)))
    archive(folder, "b")
    assert folder.read(MAIN) == TIDY


@pytest.mark.slow
def test_a_change_from_another_branch_validates_against_what_was_replaced(folder):
    start(folder, a=delta(modified=limit(3, "by post", scenario("a"))))
    archive(folder, "a")
    write_change(folder, "b", delta(modified=limit(3, "by post", scenario("b"))))
    folder.flow("validate", "b", "--strict")


@pytest.mark.slow
@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize("first", ["mine", "theirs"])
def test_what_main_gained_outlives_reopening_and_archiving_again(repository, first, is_committed):
    start(repository)
    repository.commit("Specify")
    write_change(repository, "mine", delta(modified=limit(5), added=FEES))
    if first == "theirs":
        repository.commit("Propose")
        repository.write(MAIN, spec(limit(3, "by phone"), RETURNS, LABELS))
        repository.commit("Phone")
    archive(repository, "mine")
    if first == "mine":
        repository.replace(MAIN, "by post", "by phone")
    repository.commit("Archive")
    clone = shallow_clone(repository)

    for project in (repository, clone):
        project.flow("reopen", "mine")
        assert project.read(MAIN) == spec(limit(3, "by phone"), RETURNS, LABELS)
        if is_committed:
            project.commit("Reopen")
        project.replace("openspec/changes/mine/specs/seeds/spec.md", "at most 5", "at most 6")
        archive(project, "mine")
        assert project.read(MAIN) == spec(limit(6, "by phone"), RETURNS, LABELS, FEES)


@pytest.mark.slow
@pytest.mark.parametrize("is_committed", [True, False])
@pytest.mark.parametrize("block", [limit(5), limit(5, "by phone")], ids=["as it was", "revised"])
def test_its_own_archived_text_is_never_taken_for_a_base(repository, block, is_committed):
    start(repository, a=delta(modified=limit(5)))
    repository.commit("Propose")
    archive(repository, "a")
    repository.commit("Archive")
    repository.flow("reopen", "a")
    if is_committed:
        repository.commit("Reopen")
    if block != limit(5):
        write_change(repository, "a", delta(modified=block))
    archive(repository, "a")
    assert repository.read(MAIN) == spec(block, RETURNS, LABELS)


@pytest.mark.slow
def test_a_formatter_and_other_line_endings_are_no_edits(folder):
    start(folder, a=EVERYTHING)
    archive(folder, "a")
    folder.write(MAIN, folder.read(MAIN).replace("- **", "* **").replace("\n", "\r\n").encode())
    folder.flow("reopen", "a")
    assert folder.contents()[MAIN] == TIDY.replace("\n", "\r\n").encode()


@pytest.mark.slow
def test_a_new_spec_stays_for_what_others_put_in_it(folder):
    write_change(folder, "a", delta(added=FEES))
    write_change(folder, "b", delta(added=LABELS))
    archive(folder, "a", "b")
    folder.flow("reopen", "a")
    assert "Fees" not in folder.read(MAIN)
    folder.flow("validate", "--specs")

    folder.flow("reopen", "b")
    archive(folder, "a")
    folder.replace(MAIN, "TBD", "My own words")
    assert "no requirement left" in folder.flow("reopen", "a").stdout
    assert "My own words" in folder.read(MAIN)


@pytest.mark.slow
def test_what_was_built_on_the_change_is_never_lost(folder):
    start(folder, a=delta(added=FEES))
    before = folder.contents()
    archive(folder, "a")
    write_change(folder, "b", delta(modified=requirement("Fees", "A packet SHALL cost 2.")))
    archive(folder, "b")
    later = refused(folder, "a").partition("First run: flow reopen ")[2].split()[0]
    folder.flow("reopen", later)
    folder.replace(MAIN, "handle fees", "waive fees")
    assert "'Fees' has been edited" in refused(folder, "a")
    folder.replace(MAIN, "waive fees", "handle fees")
    folder.flow("reopen", "a")
    assert folder.contents()[MAIN] == before[MAIN]


@pytest.mark.slow
def test_a_name_that_is_taken_again_is_a_clash(folder):
    start(folder, a=delta(renamed=rename("Labels", "Tags")))
    archive(folder, "a")
    folder.write(MAIN, f"{folder.read(MAIN)}\n{LABELS}\n")
    refused(folder, "a")


@pytest.mark.slow
def test_bad_names_and_a_damaged_record_are_refused(folder):
    start(folder, apples=EVERYTHING)
    assert "is active" in refused(folder, "apples", 2)
    archive(folder, "apples")
    assert "Did you mean 'apples'" in refused(folder, "aples", 2)
    refused(folder, "../specs", 2)
    (record,) = folder.root.glob("openspec/changes/archive/*/flow.replaced")
    sound = record.read_text()
    for text in (sound[:90], sound.replace('"seeds"', '"../.."'), sound.replace("### Req", "Req")):
        record.write_text(text)
        assert "flow.replaced:1: the file is damaged" in refused(folder, "apples", None)
    record.write_text(sound.replace('"version": 1', '"version": 2'))
    assert "newer flow" in refused(folder, "apples", None)


@pytest.mark.slow
def test_a_reopening_that_was_cut_short_is_finished(repository):
    start(repository, a=EVERYTHING)
    before = repository.contents()
    archive(repository, "a")
    project = FlowProject.at(repository.root)
    plan = plan_reopen(project, "a")
    Journal(project.local.journal_file, project.root).begin(WritePlan(plan.edits, [plan.move]))
    repository.write(MAIN, plan.spec_edits[0].after)
    repository.flow("reopen", "a")
    assert repository.contents() == before


@pytest.mark.slow
@pytest.mark.parametrize("is_committed", [True, False])
def test_an_archive_with_no_record_is_worked_out_from_git(repository, is_committed):
    start(repository, a=EVERYTHING, b=delta(added=requirement("Hours")))
    repository.commit("Propose")
    archive(repository, "a", "b")
    forget_records(repository)
    repository.replace(MAIN, "How growers", "How gardeners")
    if is_committed:
        repository.commit("Archive both, and edit the Purpose")
        assert "git fetch --unshallow" in refused(shallow_clone(repository), "a")
    repository.flow("reopen", "a")
    assert repository.read(MAIN) == spec(limit(), RETURNS, LABELS, requirement("Hours")).replace("growers", "gardeners")


@pytest.mark.slow
def test_an_archive_with_no_record_is_refused_where_git_cannot_tell(repository):
    start(repository, a=delta(modified=limit(5)), b=BY_PHONE)
    repository.commit("Propose")
    archive(repository, "a", "b")
    forget_records(repository)
    assert "in the same commit" in refused(repository, "a")
    shutil.rmtree(repository.root / ".git")
    assert "no git repository" in refused(repository, "a")


def test_the_swaps_between_two_specs_turn_one_into_the_other():
    chance = random.Random(7)

    def some_spec():
        blocks = [
            requirement(name, chance.choice(["It SHALL.", "It MUST."])) for name in "abcde" if chance.random() < 0.6
        ]
        gaps = (chance.choice(["\n", "\n\n", "\n \n\n"]) + block for block in blocks)
        return (spec().rstrip() + "".join(gaps) + chance.choice(["", "\n", "\n\n## Notes\nEnd."])).encode()

    for _ in range(200):
        old, new = some_spec(), some_spec()
        parts = parts_of(MAIN, old)
        assert swapped(parts, swaps_between(parts, parts_of(MAIN, new))).data == new
