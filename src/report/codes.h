/* Coded concepts, from DICOM PS3.16. A meaning holds 64 characters at most. */
#pragma once

typedef struct {
    const char *scheme, *value, *meaning;
} Code;

#define PRIVATE_SCHEME "99ORBITD"

/* Anatomy */
static const Code ANATOMICAL_STRUCTURE = {"SCT", "91723000", "Anatomical Structure"};
static const Code EYEBALL = {"SCT", "79652003", "Eyeball"};
static const Code ORBIT = {"SCT", "363654007", "Orbital structure"};
static const Code ABNORMAL_STRUCTURE = {"SCT", "49755003", "Morphologically Abnormal Structure"};
static const Code MASS = {"SCT", "4147007", "Mass"};
static const Code LATERALITY = {"SCT", "272741003", "Laterality"};
static const Code RIGHT = {"SCT", "24028007", "Right"};
static const Code LEFT = {"SCT", "7771000", "Left"};

/* References and equipment */
static const Code SOURCE_IMAGE = {"DCM", "121322", "Source image for image processing operation"};
static const Code SEGMENTATION = {"DCM", "113076", "Segmentation"};
static const Code PROCESSING_EQUIPMENT = {"DCM", "109102", "Processing Equipment"};

/* The report's frame */
static const Code MEASUREMENT_REPORT = {"DCM", "126000", "Imaging Measurement Report"};
static const Code LANGUAGE = {"DCM", "121049", "Language of Content Item and Descendants"};
static const Code ENGLISH = {"RFC5646", "en", "English"};
static const Code OBSERVER_TYPE = {"DCM", "121005", "Observer Type"};
static const Code DEVICE = {"DCM", "121007", "Device"};
static const Code DEVICE_UID = {"DCM", "121012", "Device Observer UID"};
static const Code DEVICE_NAME = {"DCM", "121013", "Device Observer Name"};
static const Code PROCEDURE_REPORTED = {"DCM", "121058", "Procedure reported"};
static const Code CT_PROCEDURE = {"LN", "25045-6", "CT unspecified body region"};
static const Code MR_PROCEDURE = {"LN", "25056-3", "MRI unspecified body region"};
static const Code IMAGING_PROCEDURE = {"SCT", "363679005", "Imaging procedure"};
static const Code IMAGE_LIBRARY = {"DCM", "111028", "Image Library"};
static const Code IMAGE_LIBRARY_GROUP = {"DCM", "126200", "Image Library Group"};
static const Code IMAGE_MODALITY = {"DCM", "121139", "Modality"};
static const Code CT_MODALITY = {"DCM", "CT", "Computed Tomography"};
static const Code MR_MODALITY = {"DCM", "MR", "Magnetic Resonance"};

/* Measurements */
static const Code IMAGING_MEASUREMENTS = {"DCM", "126010", "Imaging Measurements"};
static const Code MEASUREMENT_GROUP = {"DCM", "125007", "Measurement Group"};
static const Code TRACKING_IDENTIFIER = {"DCM", "112039", "Tracking Identifier"};
static const Code TRACKING_UID = {"DCM", "112040", "Tracking Unique Identifier"};
static const Code FINDING_CATEGORY = {"SCT", "276214006", "Finding category"};
static const Code FINDING = {"DCM", "121071", "Finding"};
static const Code FINDING_SITE = {"SCT", "363698007", "Finding Site"};
static const Code REFERENCED_SEGMENT = {"DCM", "121191", "Referenced Segment"};
static const Code SOURCE_SERIES = {"DCM", "121232", "Source series for segmentation"};
static const Code ALGORITHM_NAME = {"DCM", "111001", "Algorithm Name"};
static const Code ALGORITHM_VERSION = {"DCM", "111003", "Algorithm Version"};
static const Code VOLUME = {"SCT", "118565006", "Volume"};
static const Code IGVD = {PRIVATE_SCHEME, "IGVD",
                          "Inter-globe volume difference, left minus right"};
static const Code ORBIT_DIFFERENCE = {PRIVATE_SCHEME, "ORBIT_DIFF",
                                      "Orbital volume difference, left minus right"};
static const Code DIAMETER = {PRIVATE_SCHEME, "AP_DIAMETER", "Front-to-back diameter"};
static const Code DIAMETER_DIFFERENCE = {PRIVATE_SCHEME, "AP_DIAMETER_DIFF",
                                         "Front-to-back diameter difference, left minus right"};
static const Code PROTRUSION = {PRIVATE_SCHEME, "PROTRUSION",
                                "Protrusion past the line between the lateral rims"};
static const Code PROTRUSION_DIFFERENCE = {PRIVATE_SCHEME, "PROTRUSION_DIFF",
                                           "Protrusion difference, left minus right"};
static const Code LONG_AXIS = {"SCT", "103339001", "Long axis"};
static const Code ATTENUATION = {"DCM", "112031", "Attenuation Coefficient"};
static const Code DERIVATION = {"DCM", "121401", "Derivation"};
static const Code MEAN = {"SCT", "373098007", "Mean"};
static const Code PATTERN_SCORE = {PRIVATE_SCHEME, "PATTERN_SCORE",
                                   "Resemblance to simulated lymphoma rather than haemangioma"};
static const Code CLASSIFIER_SCORE = {PRIVATE_SCHEME, "CLASSIFIER_SCORE", "Classifier score"};
static const Code Z_SCORE = {"DCM", "121416", "Z-Score of measurement"};
static const Code POPULATION_MEAN = {"SCT", "373098007", "Mean Value of population"};
static const Code POPULATION_SD = {"DCM", "121414", "Standard deviation of population"};
static const Code POPULATION_DESCRIPTION = {"DCM", "121405", "Population description"};
static const Code CUBIC_CENTIMETRE = {"UCUM", "cm3", "cubic centimeter"};
static const Code MILLIMETRE = {"UCUM", "mm", "millimeter"};
static const Code HOUNSFIELD_UNIT = {"UCUM", "[hnsf'U]", "Hounsfield unit"};
static const Code ZERO_TO_ONE = {"UCUM", "{0:1}", "range: 0:1"};
static const Code DEVIATIONS = {"UCUM", "{SD}", "standard deviations"};

/* Words */
static const Code SUMMARY = {"DCM", "121111", "Summary"};
static const Code COMMENT = {"DCM", "121106", "Comment"};
static const Code QUALITATIVE_EVALUATIONS = {"UMLS", "C0034375", "Qualitative Evaluations"};
static const Code FLAG = {PRIVATE_SCHEME, "FLAG", "Flag for review"};
static const Code MASS_SEARCH = {PRIVATE_SCHEME, "MASS_SEARCH", "Search for masses"};
static const Code CLASS = {PRIVATE_SCHEME, "CLASS", "Class"};
static const Code BENIGN = {"SCT", "30807003", "Benign"};
static const Code MALIGNANT = {"SCT", "21594007", "Malignant"};
static const Code INDETERMINATE = {"SCT", "280416009", "Indeterminate"};
static const Code NOT_MEASURED = {PRIVATE_SCHEME, "NOT_MEASURED", "Not measured"};
static const Code IMAGES_USED = {PRIVATE_SCHEME, "IMAGES_USED", "Images used"};
static const Code IMAGES_RECEIVED = {PRIVATE_SCHEME, "IMAGES_RECEIVED", "Images received"};
static const Code WHAT_TO_SEND = {PRIVATE_SCHEME, "WHAT_TO_SEND", "What to send"};
static const Code MODEL = {PRIVATE_SCHEME, "MODEL", "Model"};
static const Code ANALYSIS = {PRIVATE_SCHEME, "ANALYSIS", "Analysis"};
static const Code GLOBE_ANALYSIS = {PRIVATE_SCHEME, "GLOBES", "Globes"};
static const Code ORBIT_ANALYSIS = {PRIVATE_SCHEME, "ORBITS", "Orbits"};
static const Code MASS_ANALYSIS = {PRIVATE_SCHEME, "MASSES", "Masses"};
static const Code SUMMARY_OF_ANALYSES = {"DCM", "111065", "Summary of Analyses"};
static const Code SUCCEEDED = {"DCM", "111222", "Succeeded"};
static const Code FAILED = {"DCM", "111224", "Failed"};
static const Code NOT_ATTEMPTED = {"DCM", "111225", "Not Attempted"};
