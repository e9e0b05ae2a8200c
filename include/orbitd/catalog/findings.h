/* What the analysis of one scan found: lists that point into the catalogue. A number that was not
 * measured is NAN. */
#pragma once

#include "orbitd/base/each.h"
#include "orbitd/catalog/catalog.h"
#include "orbitd/catalog/description.h"
#include "orbitd/catalog/walls.h"
#include "orbitd/model/records.h"
#include "orbitd/volume/mask.h"
#include "orbitd/volume/volume.h"

#define FLAG_FROM_Z 3.0

typedef enum {
    SIDE_RIGHT,
    SIDE_LEFT,
    SIDE_COUNT
} Side;

typedef enum {
    STATUS_NOT_ATTEMPTED,
    STATUS_DONE,
    STATUS_FAILED
} Status;

/* How an analysis ended. Done means that both sides were judged, or searched whole; one that failed
 * keeps what it found. The reason is NULL only when it is done. */
typedef struct {
    Status status;
    char *reason;
} Completion;

typedef enum {
    MASS_INDETERMINATE,
    MASS_BENIGN,
    MASS_MALIGNANT
} MassClass;

/* A structure on one side. */
typedef struct {
    const Structure *structure;
    Side side;
    int number;         /* from 1 if the structure is not paired, else 0 */
    Volume *surface;    /* a region (volume/region.h), or NULL if there is nothing to show */
    Mask *mask;         /* the same on the scan's voxels; not empty */
    const char *object; /* the file of its SEG */
    Vec3 centre;        /* a point within it */
    char *reason;       /* why it has no volume, or NULL */
    MassClass class;
    Description *description; /* of a mass, else NULL */
} Outline;

/* Something that was measured, for the picture to draw. All zeros for none. */
typedef struct {
    Vec3 from, to;
} Line;

/* A measure of both sides of a paired structure, or of the one outline with this number. */
typedef struct {
    const Measure *measure;
    int number;
    double value[SIDE_COUNT]; /* rounded as its unit says */
    char *reason;             /* why an outline that has a volume lacks this value, or NULL */
    double low, high;         /* the reference range, where one holds for this scan and patient */
    Line line[SIDE_COUNT];    /* along which each value was taken */
    Line baseline;            /* from which both were */

    /* Where the difference is judged against a norm. */
    double limit, z;
    const Cohort *cohort; /* that of the z-score, or NULL; it outlives the findings */
    char *no_z_reason;
} Measurement;

/* Something seen that a reader should look at. Whoever raises it may then change its structure (to
 * the one muscle that it is about) and how it is shown. */
typedef struct {
    const FlagRow *row;
    const Structure *structure;
    Side side;
    char *text;
    Plane plane;   /* its row's at first */
    Vec3 point;    /* the view goes through it; NAN at first, for the structure's centre */
    bool pointed;  /* the point is the finding itself, and gets an arrow */
    Line lines[2]; /* drawn on the view, as are those of its row's measure */
} Flag;

/* Whether a flag was looked for on one side. */
typedef struct {
    bool done;
    char *why_not; /* NULL if it was, or if no stage came to it */
} FlagSearch;

/* Where the eyes lie, or ought to lie, and how the head is turned. */
typedef struct {
    Vec3 eye[SIDE_COUNT];
    Vec3 left, back, up; /* the head's own axes, as unit vectors */
    double confidence;   /* the locator's, from 0 to 1 */
} Pose;

static inline Vec3 pose_middle(const Pose *pose)
{
    return vec3_scale(vec3_add(pose->eye[SIDE_RIGHT], pose->eye[SIDE_LEFT]), 0.5);
}

/* The half of the head in which a point lies. */
static inline Side pose_side(const Pose *pose, Vec3 point)
{
    return vec3_dot(vec3_sub(point, pose_middle(pose)), pose->left) > 0 ? SIDE_LEFT : SIDE_RIGHT;
}

/* What the mass models may claim. */
typedef struct {
    bool clinically_evaluated;        /* otherwise what they find is a "mass-like region" */
    bool score_simulated;             /* the classifier learned from simulations alone */
    const DiagnosisRecord *diagnosis; /* NULL unless it may write Benign and Malignant */
} MassStanding;

typedef struct {
    Pose pose;
    double slices_mm;   /* their thickness or step at the eyes, whichever is more */
    bool adult_assumed; /* the age is unknown */
    bool approximate;   /* the slices are so thick that only the largest structures are measured */
    bool shielded;      /* eye shields falsify the densities */
    bool lens_unseen[SIDE_COUNT]; /* the globe was searched, and shows no natural lens */
    Completion completion[ANALYSIS_COUNT];
    MassStanding standing;
    Walls walls[SIDE_COUNT];
    /* Each ends with NULL. Every paired structure and its measures are always there. The others
     * follow: the right side's, then the left's, each from the largest down. */
    GPtrArray *outlines, *measurements, *flags;
    FlagSearch (*searches)[SIDE_COUNT]; /* for each row of FLAGS */
} Findings;

/* Nothing attempted and nothing measured, with no reasons yet. */
Findings *findings_new(void);
void findings_free(Findings *findings);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Findings, findings_free)

/* Of a paired structure. */
Outline *findings_outline(const Findings *findings, const Structure *structure, Side side);

/* One more of a structure that is not paired, with its measurements. */
Outline *findings_add_outline(Findings *findings, const Structure *structure, Side side);

/* How many there are of those. */
int findings_count(const Findings *findings, const Structure *structure);

static inline const uint8_t *outline_colour(const Outline *outline)
{
    return outline->structure
        ->rgb[outline->number > 0 ? (outline->number - 1) % MOST_COLOURS : (int)outline->side];
}

bool measurement_is_of(const Measurement *measurement, const Outline *outline);

/* The measure must be in the catalogue. */
Measurement *findings_measurement(const Findings *findings, const Outline *outline,
                                  const char *measure);
double findings_value(const Findings *findings, const Outline *outline, const char *measure);
void measurement_set(Measurement *measurement, Side side, double value);

/* Left minus right. */
double measurement_difference(const Measurement *measurement);

/* The details that the flag's text asks for follow, and then NULL. */
Flag *findings_raise(Findings *findings, const char *flag, Side side, ...) G_GNUC_NULL_TERMINATED;

static inline void flag_point_at(Flag *flag, Vec3 point)
{
    flag->point = point, flag->pointed = true;
}

bool findings_has(const Findings *findings, const char *flag, Side side);

/* The first of that name on a side, or NULL. */
const Flag *findings_flag(const Findings *findings, const char *flag, Side side);

/* Records that a flag was looked for on a side, with `why_not` NULL, or else why it was not: a few
 * words in lower case with no full stop, such as those below. The last call counts, and raising a
 * flag is such a call. With none it was not looked for, and the report gives the reason where its
 * row is `ct_only`, its analysis is off or the slices are too thick for its structure. */
void findings_sought(Findings *findings, const char *flag, Side side, const char *why_not);

#define UNSOUGHT_THICK "slices too thick"
#define UNSOUGHT_MOVED "the head moved"
#define UNSOUGHT_UNSEEN "not seen whole"
#define UNSOUGHT_UNMEASURED "not measured"

const FlagSearch *findings_search(const Findings *findings, const FlagRow *row, Side side);

/* Drops the flags of a row, which then counts as not looked for. What was measured stays. */
void findings_switch_off(Findings *findings, const FlagRow *row);

/* The measurement behind a flag of a paired structure, or NULL. */
Measurement *findings_behind(const Findings *findings, const Flag *flag);

/* The flags that a row of the catalogue raises by itself, which are also recorded as sought. */
void findings_raise_by_limits(Findings *findings);
bool findings_flagged(const Findings *findings, const Structure *structure);

/* "mass", or "mass-like region" */
const char *findings_mass_noun(const Findings *findings);

/* "right" or "left" */
const char *findings_side_name(Side side);

/* To so many decimal places, and never to minus zero. */
double findings_round(double value, int places);

/* Marks an analysis as failed, and adds a sentence to its reason. */
void findings_fail(Completion *completion, const char *reason);
