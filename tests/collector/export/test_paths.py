import pytest

from collector.export.tables import shareable_path


@pytest.mark.parametrize(
    "path", ["/home/ana/a.dcm", "../../ana/a.dcm", "D:/ana/a.dcm", r"\\ward7\ana\a.dcm"]
)
def test_a_path_that_leaves_the_image_root_keeps_only_its_name(path):
    assert shareable_path(path) == "a.dcm"


def test_a_path_within_the_image_root_stays():
    assert shareable_path("p10/a.dcm") == "p10/a.dcm"
