"""Tables for the pebbles p1 to p4 that hold what must not be stored, and a search for it."""

import struct
from io import BytesIO
from zipfile import ZipFile, is_zipfile

from toy_shapes import pebbles

TABLE = """id,PatientID,MRN,DOB,age
p1,73051946,40011234,19430312,76
p2,73051947,40019153,19940101,25
p3,73051948,40027072,19780506,41
p4,73051949,40034991,19610708,58
Quillfeather,73051950,40042910,19720910,47
"""
LANDMARKS = "id,landmark,x,y,z\np1,top,{},{},{}\nQuillfeather,top,1,2,3\n".format(
    *pebbles(4)[0].vertices[0]
)
SECRETS = {"Quillfeather", "73051946", "40011234", "40034991", "19430312", "19940101"}


def leaks(file):
    """The secrets in a file, also in the archives that it is or holds."""
    return _in(file.read_bytes())


def _forms(secret):
    """Its bytes as text and, for a number, as an array holds it."""
    numbers = [struct.pack(code, int(secret)) for code in "dq" if secret.isdigit()]
    return [secret.encode(), *numbers]


def _in(content):
    found = {each for each in SECRETS if any(form in content for form in _forms(each))}
    if is_zipfile(BytesIO(content)):
        with ZipFile(BytesIO(content)) as archive:
            found = found.union(*(_in(archive.read(name)) for name in archive.namelist()))
    return found
