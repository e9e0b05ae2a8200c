/* write_reports CASES.json TABLE.csv: writes the results of made-up findings, so that tests can
 * check what is claimed without a model that finds it. made_up.py gives the format. */
#include "batch/csv.h"

#include "orbitd/base/durable.h"
#include "orbitd/catalog/result.h"
#include "orbitd/report/report.h"
#include "orbitd/volume/region.h"

static const Cohort COHORT = {"120 adults at Example Hospital", MODALITY_CT, 2, 0.2, 0.25};
static const DiagnosisRecord DIAGNOSIS = {
    "cavernous hémangiome", "lymphoma, metastasis", 41, 36, 0.45, {0.9, 0.82, 0.96},
    {0.917, 0.775, 0.982},  {0.829, 0.679, 0.928}};
static const Predecessor EARLIER = {"1.2", "1.3", "1.2.840.10008.5.1.4.1.1.88.33", "2.25.77", 1};

static double number(const json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static Vec3 point(json_t *array)
{
    Vec3 at = {0};
    json_unpack(array, "[FFF]", &at.x, &at.y, &at.z);
    return at;
}

static Volume *ball(Vec3 centre, double radius)
{
    const Grid grid =
        grid_centred(centre, (Vec3[]){{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}, (int[]){48, 48, 48});
    Volume *region = volume_new(&grid);
    for (size_t i = 0; i < grid_count(&grid); i++)
        region->voxels[i] = (float)CLAMP(
            0.5 + (radius - vec3_length(vec3_sub(grid_point_at(&grid, i), centre))) / 2, 0, 1);
    return region;
}

static void outline_ball(Findings *findings, Outline *outline, const Scan *scan, Vec3 centre,
                         double radius)
{
    const double ml = 4 * G_PI / 3000 * pow(radius, 3);
    outline->surface = ball(centre, radius);
    outline->mask = region_mask(outline->surface, ml, scan, NULL);
    outline->centre = centre;
    if (outline->reason == NULL)
        measurement_set(findings_measurement(findings, outline, "volume"), outline->side, ml);
}

static void make_eyes(Findings *findings, const Scan *scan, const json_t *given)
{
    findings->completion[OF_GLOBES].status = findings->completion[OF_ORBITS].status = STATUS_DONE;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const Vec3 eye = point(json_array_get(json_object_get(given, "eyes"), side));
        findings->pose.eye[side] = eye;
        outline_ball(findings, findings_outline(findings, catalog_subject(OF_GLOBES), side), scan,
                     eye, 12.2);
        outline_ball(findings, findings_outline(findings, catalog_subject(OF_ORBITS), side), scan,
                     vec3_step(eye, findings->pose.back, 12), 18);
    }
    Measurement *volume = findings_measurement(findings, findings->outlines->pdata[0], "volume");
    volume->cohort = &COHORT;
    volume->z = -COHORT.mean_ml / COHORT.sd_ml;
    volume->limit = FLAG_FROM_Z * COHORT.sd_ml;
    if (json_member_flag(given, "gas"))
        findings_raise(findings, "gas_inside", SIDE_LEFT, NULL);
}

static void make_flag(Findings *findings, const json_t *given)
{
    const Side side = json_member_is(given, "side", "left") ? SIDE_LEFT : SIDE_RIGHT;
    Flag *flag = findings_raise(findings, json_member_text(given, "code"), side, NULL);
    const json_t *line = json_object_get(given, "line");
    flag->pointed = json_object_get(given, "point") != NULL;
    if (flag->pointed)
        flag->point = point(json_object_get(given, "point"));
    flag->lines[0] = (Line){point(json_array_get(line, 0)), point(json_array_get(line, 1))};
}

static void make_mass(Findings *findings, const Scan *scan, const json_t *given)
{
    const Side side = json_member_is(given, "side", "left") ? SIDE_LEFT : SIDE_RIGHT;
    const double radius = number(given, "radius"), score = number(given, "score");
    Outline *mass = findings_add_outline(findings, catalog_subject(OF_MASSES), side);
    mass->reason = g_strdup(json_member_text(given, "reason"));
    mass->class = score < DIAGNOSIS.threshold ? MASS_BENIGN : MASS_MALIGNANT;
    outline_ball(findings, mass, scan, point(json_object_get(given, "centre")), radius);
    measurement_set(findings_measurement(findings, mass, "diameter"), side,
                    mass->reason == NULL ? 2 * radius : NAN);
    measurement_set(findings_measurement(findings, mass, "density"), side, number(given, "hu"));
    measurement_set(findings_measurement(findings, mass, "score"), side, score);
    findings_raise(findings, "mass_found", side, findings_mass_noun(findings), NULL);
}

static Findings *make_findings(const Scan *scan, const json_t *given)
{
    Findings *findings = findings_new();
    findings->pose = (Pose){.left = {1, 0, 0}, .back = {0, 1, 0}, .up = {0, 0, 1}};
    make_eyes(findings, scan, given);
    EACH_JSON (flag, json_object_get(given, "flags"))
        make_flag(findings, flag);
    findings->standing = (MassStanding){json_member_flag(given, "clinical"),
                                        !json_member_flag(given, "site_trained"),
                                        json_member_flag(given, "diagnosis") ? &DIAGNOSIS : NULL};
    Completion *search = &findings->completion[OF_MASSES];
    const json_t *found = json_object_get(given, "masses");
    search->reason = g_strdup(json_member_text(given, "mass_reason"));
    if (found != NULL)
        search->status = search->reason ? STATUS_FAILED : STATUS_DONE;
    for (size_t i = 0; i < json_array_size(found); i++)
        make_mass(findings, scan, json_array_get(found, i));
    return findings;
}

static json_t *write_case(const json_t *given, const char *folder, GError **error)
{
    const json_t *files = json_object_get(given, "files");
    g_autofree const char **paths = g_new(const char *, json_array_size(files));
    for (size_t i = 0; i < json_array_size(files); i++)
        paths[i] = json_string_value(json_array_get(files, i));
    g_autoptr(Series) series = series_new();
    g_autoptr(GError) why = NULL;
    const char *refusal = json_member_text(given, "refusal");
    if (series_read(series, paths, (int)json_array_size(files), &why) && refusal != NULL)
        error_set(&why, ERROR_UNSUITABLE, "%s", refusal);
    g_autoptr(Findings) findings = why == NULL ? make_findings(&series->scan, given) : NULL;
    g_auto(Report) report = report_new(series, "cpu");
    report.findings = findings;
    report.error = why;
    report.replaces = json_member_flag(given, "replaces") ? &EARLIER : NULL;
    report.label_maps = json_member_flag(given, "label_maps") ? json_array() : NULL;
    if (!durable_make_folder(folder, error))
        return NULL;
    g_autoptr(json_t) objects = report_write_objects(&report, folder, error);
    g_autoptr(json_t) result = report_json(&report);
    return objects != NULL && result_write(result, folder, error) ? g_steal_pointer(&result) : NULL;
}

int main(int argc, char **argv)
{
    g_autoptr(json_t) cases = argc == 3 ? json_load_file(argv[1], 0, NULL) : NULL;
    g_assert(cases != NULL);
    g_autofree FoundSeries *rows = g_new0(FoundSeries, json_array_size(cases));
    g_autoptr(GPtrArray) table = g_ptr_array_new();
    g_autoptr(json_t) results = json_array();
    g_autoptr(GError) error = NULL;
    dicom_start(&error);
    for (size_t i = 0; error == NULL && i < json_array_size(cases); i++) {
        const json_t *given = json_array_get(cases, i);
        rows[i].uid = rows[i].location = (char *)json_member_text(given, "out");
        rows[i].result = write_case(given, rows[i].location, &error);
        json_array_append_new(results, rows[i].result);
        g_ptr_array_add(table, &rows[i]);
    }
    if (error == NULL && csv_write_table(argv[2], table, false, &error))
        return 0;
    g_printerr("%s\n", error->message);
    return 1;
}
