import pytest

from tests.support.repositories import Repo
from tests.support.worktrees import FILES


@pytest.fixture
def repo(tmp_path):
    return Repo(tmp_path.resolve() / "shop", FILES)
