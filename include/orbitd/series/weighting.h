/* What decides how the tissues look in a series. */
#pragma once

#include "orbitd/dicom/dataset.h"

/* Each text is valid UTF-8, or NULL. */
bool weighting_is_enhanced(const char *description, const char *contrast_agent);

/* Of an MR image, such as "T1, fat suppressed, enhanced". Two series that look alike have the same
 * text. One of no known kind is like only those with its description. The caller frees it. */
char *weighting_read(DicomItem *root);
