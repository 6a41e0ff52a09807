"""A rule that would reach no prompt is reported before anything is paid for."""

import pytest

SLIPS = {
    "rules:\n  brief:\n    - Keep it small: a page at most\n": "openspec/config.yaml:3:",
    "rules:\n  desing:\n    - Keep it small\n": "Did you mean 'design'?",
    "rule:\n  design:\n    - Keep it small\n": "Did you mean 'rules'?",
}


@pytest.mark.parametrize(("config", "said"), SLIPS.items(), ids=["shape", "target", "key"])
@pytest.mark.slow
def test_the_commands_that_build_or_check_name_the_slip(scenario, config, said):
    scenario.start().write("openspec/config.yaml", config)
    for command in (["build", "-n"], ["run", "-n"], ["next"], ["doctor"], ["check"]):
        assert said in scenario.flow(*command, exit=None).output


@pytest.mark.slow
def test_a_real_build_warns_and_a_sound_file_is_silent(scenario):
    scenario.start().write("openspec/config.yaml", "rules:\n  brief:\n    - Keep it small: a page at most\n")
    assert "config.yaml:3" in scenario.flow("build", "brief").stderr
    scenario.write("openspec/config.yaml", "schema: spec-driven\nrules:\n  design:\n    - Keep it small\n")
    assert scenario.flow("build", "brief").stderr == ""
