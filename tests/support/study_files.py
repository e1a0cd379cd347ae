"""Small studies and synthetic DICOM files for the tests of a study's set-up."""

import numpy as np
import pytest
import tomlkit
from pydicom import Dataset, uid
from pydicom.dataset import FileMetaDataset

from collector.sources.new_study import init_study
from protocols.errors import UserError


def refusal(function, *args, **options):
    with pytest.raises(UserError) as raised:
        function(*args, **options)
    return str(raised.value)


def small_dicom(path=None, **header):
    image = Dataset()
    image.file_meta = FileMetaDataset()
    image.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    image.SOPClassUID = uid.ComputedRadiographyImageStorage
    image.SOPInstanceUID, image.SeriesInstanceUID, image.StudyInstanceUID = (
        uid.generate_uid() for _ in range(3)
    )
    image.Modality, image.PatientName, image.PatientID = "CR", "Zzyzx^Phantom", "7654321"
    image.StudyDate, image.StudyTime, image.StudyID = "20200101", "120000", "1"
    image.AccessionNumber, image.SeriesNumber, image.InstanceNumber = "", 1, 1
    pixels = np.arange(256, dtype=np.uint16).reshape(16, 16)
    image.set_pixel_data(pixels, "MONOCHROME2", 12, generate_instance_uid=False)
    image.update(header)
    if path:
        path.parent.mkdir(parents=True, exist_ok=True)
        image.save_as(path, enforce_file_format=True)
    return image


def small_study(tmp_path, count=4, **settings):
    """The default preset over the cases c0, c1 and so on."""
    for number in range(count):
        small_dicom(tmp_path / "images" / f"c{number}.dcm")
    init_study(tmp_path / "study", tmp_path / "images")
    change_study(tmp_path / "study", **settings)
    return tmp_path / "study"


def change_study(folder, **settings):
    path = folder / "study.toml"
    path.write_text(tomlkit.dumps(tomlkit.parse(path.read_text()).unwrap() | settings))


def replace_in(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))
