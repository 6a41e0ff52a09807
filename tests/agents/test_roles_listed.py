from dodo_flow.base.files import bundled


def test_config_says_who_plays_every_built_in_role(repository):
    built_in = {file.stem for file in (bundled("templates") / "roles").glob("*.md")}
    assert {each["role"] for each in repository.json("config")["roles"]} == built_in
