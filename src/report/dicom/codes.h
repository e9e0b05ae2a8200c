/* Coded concepts, from DICOM PS3.16. Those of structures and measures are in the catalogue. */
#pragma once

#include "orbitd/catalog/findings.h"

/* Anatomy */
static const Code ANATOMICAL_STRUCTURE = {"SCT", "91723000", "Anatomical Structure"};
static const Code ABNORMAL_STRUCTURE = {"SCT", "49755003", "Morphologically Abnormal Structure"};
static const Code LATERALITY = {"SCT", "272741003", "Laterality"};
static const Code RIGHT = {"SCT", "24028007", "Right"};
static const Code LEFT = {"SCT", "7771000", "Left"};

/* References and equipment */
static const Code SOURCE_IMAGE = {"DCM", "121322", "Source image for image processing operation"};
static const Code SEGMENTATION = {"DCM", "113076", "Segmentation"};
static const Code PROCESSING_EQUIPMENT = {"DCM", "109102", "Processing Equipment"};

/* The report's frame */
static const Code MEASUREMENT_REPORT = {"DCM", "126000", "Imaging Measurement Report"};
static const Code TEXT_REPORT = {"LN", "18748-4", "Diagnostic Imaging Report"};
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
static const Code SOURCE_OF_MEASUREMENT = {"DCM", "121112", "Source of Measurement"};
static const Code CENTRE = {"DCM", "111010", "Center"};
static const Code ALGORITHM_NAME = {"DCM", "111001", "Algorithm Name"};
static const Code ALGORITHM_VERSION = {"DCM", "111003", "Algorithm Version"};
static const Code DERIVATION = {"DCM", "121401", "Derivation"};
static const Code Z_SCORE = {"DCM", "121416", "Z-Score of measurement"};
static const Code POPULATION_MEAN = {"SCT", "373098007", "Mean Value of population"};
static const Code POPULATION_SD = {"DCM", "121414", "Standard deviation of population"};
static const Code POPULATION_DESCRIPTION = {"DCM", "121405", "Population description"};
static const Code NORMAL_LOW = {"SCT", "385524004", "Normal Range Lower Limit"};
static const Code NORMAL_HIGH = {"SCT", "371933006", "Normal Range Upper Limit"};
static const Code NORMAL_DESCRIPTION = {"DCM", "121407", "Normal Range description"};
static const Code DEVIATIONS = {"UCUM", "{SD}", "standard deviations"};

/* Words */
static const Code SUMMARY = {"DCM", "121111", "Summary"};
static const Code COMMENT = {"DCM", "121106", "Comment"};
static const Code QUALITATIVE_EVALUATIONS = {"UMLS", "C0034375", "Qualitative Evaluations"};
static const Code FLAG = {PRIVATE_SCHEME, "FLAG", "Flag for review"};
static const Code LOOKED_FOR = {PRIVATE_SCHEME, "LOOKED_FOR", "Looked for"};
static const Code NOT_LOOKED_FOR = {PRIVATE_SCHEME, "NOT_LOOKED_FOR", "Not looked for"};
static const Code MEASURED = {PRIVATE_SCHEME, "MEASURED", "Measured"};
static const Code MASS_SEARCH = {PRIVATE_SCHEME, "MASS_SEARCH", "Search for masses"};
static const Code COMPARISON = {PRIVATE_SCHEME, "COMPARISON", "Comparison with an earlier study"};
static const Code CLASS = {PRIVATE_SCHEME, "CLASS", "Class"};
static const Code NOT_MEASURED = {PRIVATE_SCHEME, "NOT_MEASURED", "Not measured"};
static const Code IMAGES_USED = {PRIVATE_SCHEME, "IMAGES_USED", "Images used"};
static const Code IMAGES_RECEIVED = {PRIVATE_SCHEME, "IMAGES_RECEIVED", "Images received"};
static const Code WHAT_TO_SEND = {PRIVATE_SCHEME, "WHAT_TO_SEND", "What to send"};
static const Code MODEL = {PRIVATE_SCHEME, "MODEL", "Model"};
static const Code ANALYSIS = {PRIVATE_SCHEME, "ANALYSIS", "Analysis"};
static const Code SUMMARY_OF_ANALYSES = {"DCM", "111065", "Summary of Analyses"};
static const Code SUCCEEDED = {"DCM", "111222", "Succeeded"};
static const Code FAILED = {"DCM", "111224", "Failed"};
static const Code NOT_ATTEMPTED = {"DCM", "111225", "Not Attempted"};

static inline const Code *code_of_side(Side side)
{
    return side == SIDE_RIGHT ? &RIGHT : &LEFT;
}

static inline const Code *code_of_category(const Structure *structure)
{
    return structure->site.value != NULL ? &ABNORMAL_STRUCTURE : &ANATOMICAL_STRUCTURE;
}

static inline const Code *code_of_site(const Structure *structure)
{
    return structure->site.value != NULL ? &structure->site : &structure->code;
}
