/* What orbitd can say: structures, measures, flags and the objects that carry them. The rows are in
 * src/catalog/tables.c, and docs/adding-a-structure.md tells how to add one. Each table ends with a
 * row that has no name. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A concept of DICOM PS3.16. Its meaning holds 64 characters at most. */
typedef struct {
    const char *scheme, *value, *meaning;
} Code;

#define PRIVATE_SCHEME "99ORBITD"

/* What a config switches on, and result.json has a section for. */
typedef enum {
    OF_GLOBES,
    OF_ORBITS,
    OF_MASSES,
    ANALYSIS_COUNT
} Analysis;

typedef struct {
    const char *name;
    Code code;
} AnalysisRow;

enum {
    MOST_COLOURS = 4
};

#define NO_SLICES (-1.0) /* as a thickest slice: that modality never gives it */

typedef struct {
    const char *name; /* in result.json, and of its label in a model */
    const char *noun, *plural;
    Analysis analysis;
    Code code, site; /* the site is given only for what is not anatomy */
    bool paired;     /* one on each side, as against any number */
    const char *object;
    uint8_t rgb[MOST_COLOURS][3]; /* right and left, or one for each in turn */
    double smallest_ml;           /* a smaller outline is a failure of the model */
    double spare_ml;              /* how much of it the scan may leave out */
    double thickest_mm[2];        /* the coarsest slices of CT and of MRI that show it; 0 for any */
    bool scattered;               /* it may be in pieces, and have holes */
} Structure;

typedef struct {
    const char *name;
    const char *suffix; /* of members and columns */
    int places;
    Code code;
} Unit;

/* How a measure is taken, by src/analysis/measure/methods.c. */
typedef enum {
    BY_VOLUME,
    BY_DEPTH,   /* through the centre, from front to back */
    BY_LONGEST, /* in any direction */
    BY_BALL,    /* the diameter of the largest one that fits */
    BY_DENSITY, /* the mean, away from the surface */
    BY_MEDIAN_DENSITY,
    BY_OWN_STAGE, /* it needs more than the outline */
} Method;

/* Of healthy adults on CT, published for the same definition. */
typedef struct {
    double mean, sd;
    const char *source;
} Norm;

typedef struct {
    const char *name, *structure;
    Method method;
    const Unit *unit;
    Code code, derivation;
    const char *title; /* of its row in the picture */
    bool headline;     /* it stands in the one sentence of a result */
    struct {           /* left minus right */
        Code code;
        const char *group, *title, *member;
    } difference;
    struct { /* for a structure that is not paired; {} stands for the value */
        const char *phrase, *brief, *member, *column;
    } each;
    Norm norm;
    const char *flag; /* if set, it is taken only where this flag is raised */
} Measure;

/* Of the head, however it lay in the scanner. */
typedef enum {
    PLANE_AXIAL,
    PLANE_CORONAL,
    PLANE_SAGITTAL
} Plane;

/* Of CT. MRI has one window, which follows from its values. */
typedef enum {
    WINDOW_SOFT,
    WINDOW_NARROW, /* for blood in the vitreous */
    WINDOW_WIDE,   /* tells gas from fat */
    WINDOW_BONE
} ViewWindow;

/* The picture shows flags in the order of their rows, so the most urgent come first. */
typedef struct {
    const char *name, *structure;
    const char *text;   /* {side} stands for the side, and {} for each detail in turn */
    const char *causes; /* what else can raise it */
    /* The measure behind it. With either limit, the flag is raised by this row alone: for a side
     * that reaches `from`, or that exceeds the other by `differs_by`. */
    const char *measure;
    double from, differs_by;
    bool compares; /* it rests on the difference of the sides */
    /* Its entry in the lists of what was and was not looked for: a short noun phrase with no
     * comma. Rows may share one, which is then listed once. */
    const char *sought;
    bool ct_only;
    bool injury; /* beside it a mass may well be blood, and gets no pattern */
    Plane plane; /* of the view that shows it */
    ViewWindow window;
} FlagRow;

typedef enum {
    FORM_SEG,
    FORM_SR,
    FORM_TEXT,
    FORM_PICTURE
} ObjectForm;

/* It also takes whatever lies inside a structure of its own SEG. */
#define OBJECT_OF_OTHERS "seg-other.dcm"

/* In the order of sending. */
typedef struct {
    const char *name; /* under `objects:` in a config */
    const char *file;
    ObjectForm form;
    const char *sop_class_uid, *modality, *noun;
    int series_number;
} ObjectRow;

extern const AnalysisRow ANALYSES[ANALYSIS_COUNT];
extern const Structure STRUCTURES[];
extern const Measure MEASURES[];
extern const FlagRow FLAGS[];
extern const ObjectRow OBJECTS[];

#define EACH_ROW(row, table)                                                                       \
    for (const __typeof__(*(table)) *(row) = (table); (row)->name != NULL; (row)++)

/* The row must exist. */
const Structure *catalog_structure(const char *name);
const FlagRow *catalog_flag(const char *name);

/* NULL if there is none. */
const Measure *catalog_measure(const Structure *structure, const char *name);

bool catalog_is_of(const Measure *measure, const Structure *structure);

/* The first structure of an analysis. Its section of result.json is about that one, and the
 * analysis is done if that one is seen. */
const Structure *catalog_subject(Analysis analysis);

static inline bool catalog_is_subject(const Structure *structure)
{
    return structure == catalog_subject(structure->analysis);
}
