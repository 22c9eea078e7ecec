import pytest

from tests.support.choosing import Contest


@pytest.fixture
def desk(tmp_path):
    return Contest(tmp_path).set()
