/* What the objects of one result share: their UIDs, their time and the table of structures. */
#pragma once

#include "codes.h"

#include "orbitd/report/report.h"

typedef enum {
    OBJECT_SEG,
    OBJECT_SR,
    OBJECT_SUMMARY,
    OBJECT_COUNT
} ObjectKind;

enum {
    UID_SIZE = 65
};

typedef struct {
    char text[UID_SIZE];
} Uid;

typedef struct {
    const char *sop_class_uid;
    Uid sop_instance_uid, series_uid;
} ObjectIds;

/* An outlined structure: a segment of the SEG, a group of the SR and a contour of the picture. */
typedef struct {
    char *label;
    const Code *category, *type, *site, *laterality;
    const uint8_t *rgb;
    const Mask *mask;
    double volume_ml, diameter_mm, protrusion_mm; /* NAN where not measured */
    const Mass *mass;                             /* NULL for anatomy */
    guint mass_index;
    Uid tracking_uid;
} Segment;

typedef struct {
    const Report *report;
    GArray *segments; /* of Segment; the first has the number 1 */
    GDateTime *time;
    Uid study_uid; /* used only if the source has none */
    ObjectIds objects[OBJECT_COUNT];
} Edition;

Edition *edition_new(const Report *report);
void edition_free(Edition *edition);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Edition, edition_free)

static inline const Segment *edition_segment(const Edition *edition, guint index)
{
    return &g_array_index(edition->segments, Segment, index);
}

/* NULL if no segment has this mask. */
const Segment *edition_segment_of(const Edition *edition, const Mask *mask);

/* Whether the slice lies within the extent of any segment. */
bool edition_uses_slice(const Edition *edition, int slice);

/* Random, under 2.25. */
Uid uid_new(void);

/* Under 2.25, and always the same for the same name. */
Uid uid_from_name(const char *name);
