import pytest

from tests.workflows.project.reports import TEMPLATES, answer, report, set_up


@pytest.fixture
def project(scenario):
    """A committed project with no active change, whose agent writes sound reports."""
    answer(set_up(scenario), **{target: [report(target)] for target in TEMPLATES})
    return scenario
