/* Runs the locator on an image, and finds the peaks of its maps. */
#pragma once

#include "orbitd/model/model.h"

typedef enum {
    LANDMARK_EYE,
    LANDMARK_DEPTH, /* the middle of the back part of an orbit */
    LANDMARK_COUNT
} Landmark;

typedef struct {
    Landmark landmark;
    Vec3 point;
    double height; /* from 0 to 1 */
} Peak;

/* Adds to an array of Peak those that lie in the image's planes from `first` up to `end`. */
bool heatmaps_find_peaks(const Model *locator, Modality modality, const Volume *image, int first,
                         int end, GArray *peaks, GError **error);

/* Leaves the highest few, the highest first. */
void heatmaps_keep_highest(GArray *peaks);
