/* The DICOM Segmentation. */
#pragma once

#include "edition.h"

/* The edition has at least one segment. */
DicomFile *seg_build(const Edition *edition);
