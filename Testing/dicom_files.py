"""Writing small DICOM series, as one file for each slice or as one enhanced file."""

import numpy as np
from pydicom import Dataset
from pydicom.dataset import FileMetaDataset
from pydicom.uid import CTImageStorage, EnhancedCTImageStorage, ExplicitVRLittleEndian, generate_uid

AXIAL = [1, 0, 0, 0, 1, 0]


def along_z(*heights):
    return [(0, 0, z) for z in heights]


def write_slices(folder, origins, pixels=None, *, number=1, name="bone", **tags):
    """By default a slice's value is ten times its height. The files' names give no order."""
    for index, (origin, values) in enumerate(zip(origins, _pixels(origins, pixels), strict=True)):
        data = _dataset(values, number, name, CTImageStorage)
        data.update({"ImageOrientationPatient": AXIAL, "PixelSpacing": [0.7, 0.5]})
        data.update({"ImagePositionPatient": [round(float(each), 6) for each in origin], **tags})
        _save(data, folder / f"{name}{index * 7 % 1009}.dcm")
    return folder


def write_enhanced(folder, origins, pixels=None, *, number=1, name="bone", **tags):
    data = _dataset(_pixels(origins, pixels), number, name, EnhancedCTImageStorage)
    data.update({"NumberOfFrames": len(origins), **tags})
    data.SharedFunctionalGroupsSequence = _item(
        PlaneOrientationSequence=_item(ImageOrientationPatient=AXIAL),
        PixelMeasuresSequence=_item(PixelSpacing=[0.7, 0.5]),
    )
    data.PerFrameFunctionalGroupsSequence = [
        _item(PlanePositionSequence=_item(ImagePositionPatient=[*origin]))[0] for origin in origins
    ]
    _save(data, folder / f"{name}.dcm")
    return folder


def _pixels(origins, given):
    if given is not None:
        return given
    return np.array([np.full((5, 6), round(10 * origin[2]), np.int16) for origin in origins])


def _item(**tags):
    item = Dataset()
    item.update(tags)
    return [item]


def _dataset(pixels, number, name, kind):
    (data,) = _item(
        SOPClassUID=kind,
        SOPInstanceUID=generate_uid(),
        SeriesInstanceUID=f"1.2.3.{number}",
        SeriesNumber=number,
        SeriesDescription=name,
        SpecificCharacterSet="ISO_IR 192",
        Modality="CT",
        Rows=pixels.shape[-2],
        Columns=pixels.shape[-1],
        SamplesPerPixel=1,
        PhotometricInterpretation="MONOCHROME2",
        BitsAllocated=16,
        BitsStored=16,
        HighBit=15,
        PixelRepresentation=int(pixels.dtype.kind == "i"),
    )
    data.add_new("PixelData", "OW", pixels.tobytes())
    return data


def _save(data, path):
    data.preamble, data.file_meta = bytes(128), FileMetaDataset()
    data.file_meta.MediaStorageSOPClassUID = data.SOPClassUID
    data.file_meta.TransferSyntaxUID = ExplicitVRLittleEndian
    path.parent.mkdir(parents=True, exist_ok=True)
    data.save_as(path, enforce_file_format=True)
