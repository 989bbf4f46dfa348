"""Image and label map files, and DICOM."""
