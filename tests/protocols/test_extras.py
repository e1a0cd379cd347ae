import json

import pytest

from protocols.errors import UserError
from protocols.extras import require


def test_an_installed_library_is_returned():
    assert require("json", "analysis") is json


def test_a_missing_library_names_the_command_that_installs_its_extra(pytestconfig):
    with pytest.raises(UserError) as raised:
        require("not_installed.part", "analysis")
    assert '"not_installed"' in str(raised.value)
    assert f'pip install "{pytestconfig.rootpath}[analysis]"' in str(raised.value)
