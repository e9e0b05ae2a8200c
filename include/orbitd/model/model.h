/* One model folder: its manifest and its networks. docs/models.md gives the format. */
#pragma once

#include "orbitd/infer/network.h"
#include "orbitd/model/records.h"
#include "orbitd/volume/scan.h"
#include "orbitd/volume/volume.h"

/* What a result says about a model. The strings belong to the model. */
typedef struct {
    const char *name;
    const char *version;
    const char *sha256;       /* of the TorchScript file, or of several files' checksums, in hex */
    const char *trained_on;   /* a sentence: simulated, model-labelled or clinical data */
    const char *evaluated_on; /* likewise */
} ModelInfo;

/* A structure's label is its name in the catalogue. These are the others. */
#define LABEL_EYE "eye" /* a locator gives it, then LABEL_DEPTH, and no other */
#define LABEL_DEPTH "depth"
#define LABEL_BOUNDARY "boundary" /* of the orbit */
#define LABEL_SCORE "score"

typedef enum {
    FRAME_PATIENT, /* the whole scan, on the patient's axes */
    FRAME_EYE,     /* around one eye, on the head's axes, with x towards the nose */
    FRAME_SLICES,  /* around one eye, on the scan's own axial slices and pixels */
} Frame;

enum {
    MODEL_MOST_WINDOWS = 8,
    MODEL_MOST_LABELS = 32,
    MODEL_MOST_MEMBERS = 9,
    MODEL_SIZE_MULTIPLE = 8 /* of each side of a network's input */
};

typedef struct {
    Modality modality;
    double low, high;
} Window;

typedef struct {
    Frame frame;
    double spacing_mm;
    int size[3];
    Vec3 centre_mm; /* from the eye, in the frame */
    Window windows[MODEL_MOST_WINDOWS];
    int window_count;
    bool coverage_channel;
    bool mask_channel;
} ModelInput;

typedef struct {
    const char *file, *sha256; /* the file is a name within the folder */
    Network *network;
} ModelMember;

/* Read-only for its users. */
typedef struct {
    ModelInfo info;
    ModelInput input;
    Records records;
    const char *key; /* of the config, or the name of a shipped folder */
    bool of_site;
    bool graph_search;       /* the walls are traced through the boundary map, not the region */
    bool rim_entrance;       /* its orbit is closed by the bony rim */
    bool bare_fat;           /* its orbit is taken through fat that meets air */
    bool unexplained_masses; /* they need a sure core that none of its parts explains */
    double small_globe_certainty; /* below it, a small globe is none */
    double thickest_mr_mm;        /* of the slices that it was trained for */
    const char *labels[MODEL_MOST_LABELS];
    ModelMember members[MODEL_MOST_MEMBERS];
    int label_count, member_count;
    json_t *manifest; /* it and the next own all the strings */
    char *folder, *sha256, *evaluated_on;
} Model;

/* Reads the manifest. Anything wrong with the folder is ERROR_MODEL, here and in the next. */
Model *model_open(const char *folder, GError **error);

/* Loads the networks and weighs the records. `device` is NETWORK_CPU or a card's number.
 * `segmenter` is the model whose masses a classifier will be given. */
bool model_load(Model *model, int device, const Model *segmenter, GError **error);
void model_free(Model *model);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Model, model_free)

bool model_reads(const Model *model, Modality modality);

/* Its place among the outputs, or -1. */
int model_label(const Model *model, const char *label);

/* The same, also if it is named "unused ...": the model then computes it, and does not give it. */
int model_output(const Model *model, const char *label);

/* Gives a volume of probabilities on the image's grid for each of the model's outputs, which the
 * caller frees. Where there are several members, a voxel exceeds one half if most of them say so.
 * The image is NAN where the scan does not cover it. */
bool model_predict(const Model *model, Modality modality, const Volume *image, Volume **outputs,
                   GError **error);

/* For a model with a mask channel, which gives one probability: the median of its members'. The
 * mask holds zeros and ones, on the image's grid. */
bool model_score(const Model *model, Modality modality, const Volume *image, const Volume *mask,
                 double *score, GError **error);
