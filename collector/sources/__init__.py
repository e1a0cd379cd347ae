"""Where a study's images come from: a folder tree, the MIMIC-CXR layout or a PACS."""
