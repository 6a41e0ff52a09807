import pytest

from tests.support.living import open_shop


@pytest.fixture
def shop(repository):
    return open_shop(repository)
