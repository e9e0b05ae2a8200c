/* Results list everything in the order of these rows. */
#include "orbitd/catalog/catalog.h"

#include <stddef.h>

// clang-format off
const AnalysisRow ANALYSES[ANALYSIS_COUNT] = {
    [OF_GLOBES] = {"globes", {PRIVATE_SCHEME, "GLOBES", "Globes"}},
    [OF_ORBITS] = {"orbits", {PRIVATE_SCHEME, "ORBITS", "Orbits"}},
    [OF_MASSES] = {"masses", {PRIVATE_SCHEME, "MASSES", "Masses"}},
};

#define ORBIT {"SCT", "363654007", "Orbital structure"}
#define PART OF_ORBITS, .paired = true, .object = OBJECT_OF_OTHERS
#define MUSCLE PART, .smallest_ml = 0.08, .spare_ml = 0.03

/* Orange and sky blue stay apart in every common kind of colour blindness. */
const Structure STRUCTURES[] = {
    {"globe", "globe", "globes", OF_GLOBES, .code = {"SCT", "79652003", "Eyeball"}, .paired = true,
     .object = "seg.dcm", .rgb = {{255, 176, 32}, {86, 190, 255}},
     .smallest_ml = 0.4, .spare_ml = 0.06 /* a cap about 1 mm high */},
    {"orbit", "orbit", "orbits", OF_ORBITS, .code = ORBIT, .paired = true,
     .object = "seg-orbits.dcm", .rgb = {{220, 94, 0}, {0, 120, 220}},
     .smallest_ml = 5 /* under a newborn's */, .spare_ml = 0.1},
    {"mass", "mass", "masses", OF_MASSES, .code = {"SCT", "4147007", "Mass"}, .site = ORBIT,
     .object = "seg.dcm", .rgb = {{255, 110, 230}, {110, 240, 130}, {200, 160, 255}, {245, 245, 160}},
     .smallest_ml = 0.2, .spare_ml = 0.05},
    {"lens", "lens", "lenses", PART, .code = {"SCT", "78076003", "Lens"},
     .rgb = {{255, 255, 255}, {225, 235, 255}}, .smallest_ml = 0.04, .spare_ml = 0.01,
     .thickest_mm = {3, 3}},
    {"optic_nerve", "optic nerve", "optic nerves", PART, .code = {"SCT", "18234004", "Optic nerve"},
     .rgb = {{250, 240, 70}, {225, 225, 110}}, .smallest_ml = 0.08, .spare_ml = 0.03,
     .thickest_mm = {3, 3}},
    {"medial_rectus", "medial rectus", "medial recti", MUSCLE,
     .code = {"MDC", "7:268", "Musculus rectus medialis"},
     .rgb = {{255, 80, 80}, {235, 105, 105}}, .thickest_mm = {3, 3}},
    {"lateral_rectus", "lateral rectus", "lateral recti", MUSCLE,
     .code = {"MDC", "7:272", "Musculus rectus lateralis"},
     .rgb = {{0, 190, 140}, {50, 175, 150}}, .thickest_mm = {3, 3}},
    {"inferior_rectus", "inferior rectus", "inferior recti", MUSCLE,
     .code = {"MDC", "7:264", "Musculus rectus inferior"},
     .rgb = {{150, 130, 255}, {140, 145, 235}}, .thickest_mm = {3, 3}},
    {"superior_group", "superior muscle group", "superior muscle groups", MUSCLE,
     .code = {PRIVATE_SCHEME, "SUPERIOR_GROUP", "Superior rectus and levator palpebrae"},
     .rgb = {{215, 125, 170}, {200, 140, 175}}, .thickest_mm = {3, 2}},
    {"superior_oblique", "superior oblique", "superior obliques", PART,
     .code = {"MDC", "7:276", "Musculus obliquus superior"},
     .rgb = {{90, 235, 235}, {120, 215, 215}}, .smallest_ml = 0.04, .spare_ml = 0.02,
     .thickest_mm = {1.5, NO_SLICES}},
    {"lacrimal_gland", "lacrimal gland", "lacrimal glands", PART,
     .code = {"SCT", "13561001", "Lacrimal gland"},
     .rgb = {{170, 210, 60}, {160, 195, 90}}, .smallest_ml = 0.08, .spare_ml = 0.03,
     .thickest_mm = {3, NO_SLICES}},
    {"fat", "orbital fat", "orbital fat", PART, .code = {"SCT", "55603005", "Fat"},
     .rgb = {{190, 165, 120}, {175, 160, 130}}, .smallest_ml = 0.5, .spare_ml = 0.1,
     .thickest_mm = {3, 3}, .scattered = true},
    {NULL}, /* end of structures */
};

static const Unit ML = {"mL", "ml", 2, {"UCUM", "cm3", "cubic centimeter"}};
static const Unit MM = {"mm", "mm", 1, {"UCUM", "mm", "millimeter"}};
static const Unit CM2 = {"cm2", "cm2", 1, {"UCUM", "cm2", "square centimeter"}};
static const Unit HU = {"HU", "hu", 0, {"UCUM", "[hnsf'U]", "Hounsfield unit"}};
static const Unit SHARE = {"1", "", 2, {"UCUM", "{0:1}", "range: 0:1"}};

#define VOLUME BY_VOLUME, &ML, .code = {"SCT", "118565006", "Volume"}
#define ATTENUATION &HU, .title = "Density", .code = {"DCM", "112031", "Attenuation Coefficient"}
#define DENSITY BY_DENSITY, ATTENUATION, .derivation = {"SCT", "373098007", "Mean"}
#define THICKNESS BY_BALL, &MM, .title = "Thickness", .code = {"LN", "59089-3", "Thickness"}
#define RANA "201 orbits on CT, by calipers (Rana 2022)"

/* A structure's volume comes first: readers take the first number of an SR's group for it. */
const Measure MEASURES[] = {
    {"volume", "globe", VOLUME, .headline = true,
     .difference = {{PRIVATE_SCHEME, "IGVD", "Inter-globe volume difference, left minus right"},
                    "Globe volume difference", "Left minus right (IGVD)", "igvd_ml"}},
    {"diameter", "globe", BY_DEPTH, &MM, .title = "Diameter",
     .code = {PRIVATE_SCHEME, "AP_DIAMETER", "Front-to-back diameter"},
     .difference = {{PRIVATE_SCHEME, "AP_DIAMETER_DIFF",
                     "Front-to-back diameter difference, left minus right"},
                    .group = "Globe length differences"}},
    {"protrusion", "globe", BY_OWN_STAGE, &MM, .title = "Protrusion",
     .code = {PRIVATE_SCHEME, "PROTRUSION", "Protrusion past the line between the lateral rims"},
     .difference = {{PRIVATE_SCHEME, "PROTRUSION_DIFF", "Protrusion difference, left minus right"},
                    .group = "Globe length differences"},
     .norm = {18.8, 2.8, "CT, to the line between the rims (Rana 2023)"}},
    {"chamber_depth", "globe", BY_OWN_STAGE, &MM, .title = "Chamber depth",
     .code = {PRIVATE_SCHEME, "CHAMBER_DEPTH", "Anterior chamber depth, with the cornea"}},
    {"density", "globe", BY_MEDIAN_DENSITY, ATTENUATION,
     .derivation = {"SCT", "373099004", "Median"}},
    {"volume", "orbit", VOLUME,
     .difference = {{PRIVATE_SCHEME, "ORBIT_DIFF", "Orbital volume difference, left minus right"},
                    "Orbit volume difference", "Left minus right", "difference_ml"}},
    {"density", "orbit", DENSITY},
    {"displaced_area", "orbit", BY_OWN_STAGE, &CM2, .title = "Displaced wall", .flag = "wall_displaced",
     .code = {PRIVATE_SCHEME, "DISPLACED_AREA", "Area of displaced wall"}},
    {"volume_added", "orbit", BY_OWN_STAGE, &ML, .title = "Added by it", .flag = "wall_displaced",
     .code = {PRIVATE_SCHEME, "VOLUME_ADDED", "Volume added by displaced wall"}},
    {"volume", "mass", VOLUME, .each = {"{} mL", "{} mL", "volume_ml", "mass_volumes_ml"}},
    {"diameter", "mass", BY_LONGEST, &MM, .code = {"SCT", "103339001", "Long axis"},
     .each = {"longest diameter {} mm", "{} mm long", "longest_mm", "mass_longest_mm"}},
    {"density", "mass", DENSITY,
     .each = {"mean {} HU", "{} HU", "mean_hu", "mass_mean_hu"}},
    /* Its code depends on what the classifier learned from. */
    {"score", "mass", BY_OWN_STAGE, &SHARE, .each = {"score {}", NULL, "score", "mass_scores"}},
    {"volume", "lens", VOLUME},
    {"density", "lens", DENSITY},
    {"volume", "optic_nerve", VOLUME},
    {"diameter", "optic_nerve", BY_BALL, &MM, .title = "Diameter",
     .code = {"SCT", "81827009", "Diameter"}, .norm = {5.62, 0.82, RANA}},
    {"density", "optic_nerve", DENSITY},
    {"volume", "medial_rectus", VOLUME},
    {"thickness", "medial_rectus", THICKNESS, .norm = {4.22, 0.56, RANA}},
    {"density", "medial_rectus", DENSITY},
    {"volume", "lateral_rectus", VOLUME},
    {"thickness", "lateral_rectus", THICKNESS, .norm = {3.40, 0.56, RANA}},
    {"density", "lateral_rectus", DENSITY},
    {"volume", "inferior_rectus", VOLUME},
    {"thickness", "inferior_rectus", THICKNESS, .norm = {4.20, 0.70, RANA}},
    {"density", "inferior_rectus", DENSITY},
    {"volume", "superior_group", VOLUME},
    {"thickness", "superior_group", THICKNESS, .norm = {4.13, 0.72, RANA}},
    {"density", "superior_group", DENSITY},
    {"volume", "superior_oblique", VOLUME},
    {"thickness", "superior_oblique", THICKNESS, .norm = {2.60, 0.43, RANA}},
    {"density", "superior_oblique", DENSITY},
    {"volume", "lacrimal_gland", VOLUME},
    {"density", "lacrimal_gland", DENSITY},
    {"volume", "fat", VOLUME},
    {"density", "fat", DENSITY},
    {NULL}, /* end of measures */
};

#define EYE_CAUSES .causes = \
    "Besides injury, the causes of a flagged globe include myopia, earlier surgery, a shrunken " \
    "eye and a prosthesis."

#define PROTRUSION .measure = "protrusion", .causes = \
    "A globe is pushed forward by blood, swelling, thyroid eye disease or a mass, and sinks after " \
    "a fracture or surgery. Either side may be the abnormal one."

const FlagRow FLAGS[] = {
    {"globe_tented", "globe",
     "The {side} globe is pushed forward and its back is tented, which may be an emergency.",
     .causes = "Tenting suggests a stretched optic nerve, which is an emergency. A long myopic eye "
               "can look alike.", .measure = "protrusion", .sought = "tented globe",
     .ct_only = true},
    {"volumes_differ", "globe", "The globe volumes differ; the {side} is {}.",
     EYE_CAUSES, .measure = "volume", .compares = true, .sought = "unequal globes"},
    {"volume_out_of_range", "globe", "The {side} globe is {} than expected for the age ({} mL).",
     EYE_CAUSES, .measure = "volume", .sought = "small or large globe"},
    {"contour_deformed", "globe", "The contour of the {side} globe is deformed.", EYE_CAUSES,
     .sought = "deformed globe"},
    {"gas_inside", "globe", "Gas density lies within the {side} globe.", EYE_CAUSES,
     .sought = "gas in the globe", .ct_only = true, .window = WINDOW_WIDE, .injury = true},
    {"metal_inside", "globe", "Metal or other dense material lies within the {side} globe.",
     EYE_CAUSES, .sought = "metal in the globe", .ct_only = true, .window = WINDOW_BONE,
     .injury = true},
    {"dense_inside", "globe", "{} contents of the {side} globe are dense.",
     .causes = "Dense contents may be blood, silicone oil, a tumour or an implant.",
     .measure = "density", .sought = "dense globe", .ct_only = true, .window = WINDOW_NARROW},
    {"globe_not_found", "globe", "No {side} globe was found: it may be absent or collapsed.",
     EYE_CAUSES, .sought = "absent globe", .injury = true},
    {"globe_narrow", "globe", "The {side} globe is narrower than expected.", EYE_CAUSES,
     .sought = "small or large globe"},
    {"heights_differ", "globe", "The globes differ in height; the {side} is flatter.", EYE_CAUSES,
     .sought = "unequal globes", .plane = PLANE_CORONAL},
    {"lens_displaced", "globe", "The {side} lens {}.",
     .causes = "A lens can leave its place through injury, age or a weak zonule. In an eye without "
               "a natural lens, a clot or a small tumour can pass for one.",
     .sought = "displaced lens", .window = WINDOW_NARROW, .injury = true},
    {"chamber_depths_differ", "globe", "The {side} anterior chamber is {} mm {} than the other.",
     .causes = "Chambers differ after a rupture, with a loose or swollen lens, and after surgery. "
               "Either eye may be the injured one.", .measure = "chamber_depth",
     .compares = true, .sought = "unequal chambers", .ct_only = true, .window = WINDOW_NARROW},
    {"foreign_body_in_orbit", "orbit", "Metal or other dense material lies in the {side} orbit.",
     .causes = "Dense material in an orbit may be a foreign body, a splinter of bone, a surgical "
               "implant or a phlebolith.",
     .sought = "foreign body", .ct_only = true, .window = WINDOW_BONE, .injury = true},
    {"gas_in_orbit", "orbit", "Gas density lies in the {side} orbit.",
     .causes = "Gas in an orbit may come from a fracture, a wound, infection or surgery. Dry wood "
               "and the streaks of metal look alike.",
     .sought = "gas in the orbit", .ct_only = true, .window = WINDOW_WIDE, .injury = true},
    {"protrusion_severe", "globe", "The {side} globe protrudes by {} mm.", PROTRUSION,
     .sought = "marked protrusion"},
    {"protrusion_differs", "globe", "The {side} globe protrudes {} mm {} than the other{}.",
     PROTRUSION, .compares = true, .sought = "unequal protrusion"},
    {"muscle_enlarged", "medial_rectus", "Muscle is enlarged in the {side} orbit: {}.",
     .causes = "Muscles enlarge in thyroid eye disease, inflammation, injury, venous congestion "
               "and tumours.",
     .measure = "thickness", .sought = "enlarged muscle", .plane = PLANE_CORONAL},
    {"gland_enlarged", "lacrimal_gland", "The {side} lacrimal gland is enlarged{}.",
     .causes = "A lacrimal gland enlarges with inflammation or a tumour. Its outline is unsure.",
     .measure = "volume", .sought = "enlarged gland", .ct_only = true, .plane = PLANE_CORONAL},
    {"wall_displaced", "orbit", "The {} of the {side} orbit {}.",
     .causes = "A displaced wall may be a new or an old fracture, surgery or erosion. Whether a "
               "muscle is trapped cannot be told from this result.",
     .sought = "displaced wall", .ct_only = true, .injury = true,
     .plane = PLANE_CORONAL, .window = WINDOW_BONE},
    {"mass_found", "mass", "A {} lies in the {side} orbit.", .measure = "volume", .sought = "mass"},
    {NULL}, /* end of flags */
};

#define SEG FORM_SEG, "1.2.840.10008.5.1.4.1.1.66.4", "SEG"

/* No two segments of one SEG overlap, since viewers draw and measure such segments wrongly. */
const ObjectRow OBJECTS[] = {
    {"seg", "seg.dcm", SEG, "segmentation", 9000},
    {"seg", "seg-orbits.dcm", SEG, "bony orbits", 9003},
    {"seg", OBJECT_OF_OTHERS, SEG, "structures", 9004},
    {"sr", "sr.dcm", FORM_SR, "1.2.840.10008.5.1.4.1.1.88.33", "SR", "measurements", 9001},
    {"text", "text.dcm", FORM_TEXT, "1.2.840.10008.5.1.4.1.1.88.11", "SR", "report", 9005},
    {"summary", "summary.dcm", FORM_PICTURE, "1.2.840.10008.5.1.4.1.1.7", "OT", "summary", 9002},
    {NULL},
};
// clang-format on
