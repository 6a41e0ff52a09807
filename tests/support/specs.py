"""Small specs and deltas about a seed library, for tests of validating and archiving."""

MAIN = "openspec/specs/seeds/spec.md"
PURPOSE = "How growers take packets from the seed library and bring new seed back."


def scenario(name, then="it is recorded"):
    return f"#### Scenario: {name}\n- **WHEN** {name.lower()}\n- **THEN** {then}"


def requirement(name, statement=None, *scenarios):
    statement = statement or f"The library SHALL handle {name.lower()}."
    return "\n\n".join([f"### Requirement: {name}\n{statement}", *(scenarios or [scenario(f"{name} applies")])])


def limit(packets=3, told="by post", *more):
    """A requirement with two parts that can be edited apart."""
    statement = f"A grower SHALL take at most {packets} packets."
    return requirement(
        "Limit", statement, scenario("Under the limit"), scenario("Over the limit", f"told {told}"), *more
    )


def spec(*blocks):
    return "\n\n".join([f"# seeds Specification\n\n## Purpose\n{PURPOSE}\n\n## Requirements", *blocks]) + "\n"


def delta(**sections):
    return "\n\n".join(f"## {kind.upper()} Requirements\n\n{text}" for kind, text in sections.items()) + "\n"


def removal(name):
    return f"### Requirement: {name}\n**Reason**: Not needed."


def rename(old, new):
    return f"- FROM: `### Requirement: {old}`\n- TO: `### Requirement: {new}`"


def write_change(project, name, text, capability="seeds"):
    project.write(
        f"openspec/changes/{name}/specs/{capability}/spec.md", text if isinstance(text, bytes) else text.encode()
    )


def issues(project, name, *flags, exit=0):
    return project.json("validate", name, *flags, exit=exit)["items"][0]["issues"]


def refusal(project, name, *flags):
    """The problem that stops an archive, which must leave every file as it was."""
    before = project.contents()
    problem = project.json("archive", name, "--yes", *flags, exit=1)["status"][0]
    assert project.contents() == before
    return problem
