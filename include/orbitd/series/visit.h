/* Whose scan a header shows, and when its study was made. */
#pragma once

#include "orbitd/dicom/dataset.h"

/* The patient's ID, its issuer and the birth date as one text. NULL if the ID or the birth date is
 * absent, unsure or what anonymisers leave. The caller frees it. */
char *visit_patient(DicomItem *root);

/* The study's date as YYYYMMDD, followed by as much of HHMMSS as is known. NULL without a date that
 * is sure. The caller frees it. */
char *visit_time(DicomItem *root);

/* For two such times. False if what both state does not tell them apart. */
bool visit_precedes(const char *first, const char *second);
