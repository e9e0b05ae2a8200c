/* One way to a frame's attributes, in a classic image as in an enhanced one. */
#pragma once

#include "orbitd/dicom/tags.h"

typedef struct {
    DicomItem *root;
    DicomItem *shared, *own; /* functional groups; NULL in a classic image */
} FrameView;

/* The item that holds the attributes of the functional group `group`. */
static inline DicomItem *view_group(const FrameView *view, DicomTag group)
{
    DicomItem *item = dicom_get_item(view->own, group, 0);
    if (item == NULL)
        item = dicom_get_item(view->shared, group, 0);
    return item != NULL ? item : view->root;
}

static inline double view_number(const FrameView *view, DicomTag group, DicomTag tag,
                                 double otherwise)
{
    return dicom_get_number(view_group(view, group), tag, otherwise);
}
