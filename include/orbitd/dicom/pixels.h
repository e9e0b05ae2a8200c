/* The stored pixels of one frame, whatever the transfer syntax. */
#pragma once

#include "orbitd/dicom/dataset.h"

G_BEGIN_DECLS

/* What the file's header says of its frames, which have one sample per pixel. */
typedef struct {
    int rows, columns;
    int bits_allocated; /* 8 or 16 */
    int frames;
} DicomLayout;

/* Whether there is a decoder for the file's transfer syntax. */
bool dicom_pixels_decodable(DicomFile *file);

bool dicom_pixels_present(DicomFile *file);

/* Fills rows * columns words with frame number `frame`, counted from 0. The words are neither
 * masked nor sign-extended. Pixel data that is cut short, that a decoder finds corrupt or that
 * contradicts the layout is ERROR_MALFORMED. Several threads may decode from one file at once. */
bool dicom_pixels_decode(DicomFile *file, const DicomLayout *layout, int frame, uint16_t *words,
                         GError **error);

G_END_DECLS
