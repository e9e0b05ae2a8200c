/* What is said of one mass beside its size. docs/masses.md defines each item. What could not be
 * judged is NAN, or the first of its enum. */
#pragma once

#include "orbitd/catalog/catalog.h"

typedef enum {
    SIGN_UNKNOWN,
    SIGN_ABSENT,
    SIGN_PRESENT
} Sign;

static inline Sign sign_of(bool present)
{
    return present ? SIGN_PRESENT : SIGN_ABSENT;
}

typedef enum {
    COMPARTMENT_UNKNOWN,
    COMPARTMENT_INTRACONAL,
    COMPARTMENT_EXTRACONAL,
    COMPARTMENT_BOTH,
    COMPARTMENT_INTRAOCULAR
} Compartment;

/* After the first two, in turn around the orbit's axis. */
typedef enum {
    QUADRANT_UNKNOWN,
    QUADRANT_CENTRAL,
    QUADRANT_LATERAL,
    QUADRANT_SUPEROLATERAL,
    QUADRANT_SUPERIOR,
    QUADRANT_SUPEROMEDIAL,
    QUADRANT_MEDIAL,
    QUADRANT_INFEROMEDIAL,
    QUADRANT_INFERIOR,
    QUADRANT_INFEROLATERAL
} Quadrant;

typedef enum {
    SHAPE_UNKNOWN,
    SHAPE_OVAL,
    SHAPE_MOULDED,
    SHAPE_IRREGULAR
} MassShape;

typedef enum {
    MARGIN_UNKNOWN,
    MARGIN_SHARP,
    MARGIN_INDISTINCT
} MassMargin;

typedef enum {
    BONE_UNKNOWN,
    BONE_NO_CHANGE,
    BONE_ERODED,
    BONE_THICKENED
} BoneChange;

typedef enum {
    PATTERN_NONE,
    PATTERN_BENIGN,
    PATTERN_MALIGNANT,
    PATTERN_MIXED
} MassPattern;

/* The numbers behind the words, each with its name in result.json and in a classifier's blend. */
#define MASS_FEATURES(X)                                                                           \
    X(IN_CONE, "in_cone")                                                                          \
    X(OFF_AXIS, "off_axis_mm")                                                                     \
    X(HEIGHT, "height_mm")                                                                         \
    X(OVALITY, "ovality")                                                                          \
    X(FLATNESS, "flatness")                                                                        \
    X(MOULDING, "moulding")                                                                        \
    X(EDGE, "edge_mm")                                                                             \
    X(FAT, "fat_share")                                                                            \
    X(BEYOND, "beyond_orbit_ml")                                                                   \
    X(ERODED, "eroded_mm2")                                                                        \
    X(THICKER, "bone_gain_mm")                                                                     \
    X(NETWORK, "network_logit")

typedef enum {
#define X(id, name) FEATURE_##id,
    MASS_FEATURES(X)
#undef X
    FEATURE_COUNT
} Feature;

extern const char *const FEATURE_NAMES[FEATURE_COUNT];

/* The orbit stands for its wall. */
typedef struct {
    const Structure *structure;
    Sign touched, displaced;
} Neighbour;

enum {
    MOST_NEIGHBOURS = 9,
    MOST_REASONS = 12
};

typedef struct {
    Compartment compartment;
    Quadrant quadrant;
    double across_mm, front_to_back_mm, height_mm, apex_mm;
    Neighbour neighbours[MOST_NEIGHBOURS + 1]; /* ends with one that has no structure */
    MassShape shape;
    MassMargin margin;
    Sign fat, calcium, beyond_orbit, bilateral;
    BoneChange bone;
    double features[FEATURE_COUNT];
    MassPattern pattern;
    const char *reasons[MOST_REASONS + 1]; /* for the pattern, or for having none; ends with NULL */
} Description;

#define EACH_NEIGHBOUR(neighbour, description)                                                     \
    for (__typeof__(*(description)->neighbours) *(neighbour) = (description)->neighbours;          \
         (neighbour)->structure != NULL; (neighbour)++)

/* With nothing judged. */
Description description_blank(void);
