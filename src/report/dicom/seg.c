#include "forms.h"
#include "object.h"
#include "text/mass_wording.h"
#include "text/wording.h"

static double linear_light(uint8_t srgb)
{
    const double value = srgb / 255.0;
    return value <= 0.04045 ? value / 12.92 : pow((value + 0.055) / 1.055, 2.4);
}

static double lab_curve(double share)
{
    return share > 216.0 / 24389 ? cbrt(share) : (24389.0 / 27 * share + 16) / 116;
}

/* With the D65 white that DCMTK and dcmjs assume, scaled as in PS3.3 C.10.7.1.1. */
static void put_colour(DicomItem *item, const uint8_t rgb[3])
{
    const Vec3 light = {linear_light(rgb[0]), linear_light(rgb[1]), linear_light(rgb[2])};
    const double x = lab_curve(vec3_dot(light, (Vec3){0.4124, 0.3576, 0.1805}) / 0.9505);
    const double y = lab_curve(vec3_dot(light, (Vec3){0.2126, 0.7152, 0.0722}));
    const double z = lab_curve(vec3_dot(light, (Vec3){0.0193, 0.1192, 0.9505}) / 1.089);
    g_autofree char *lab =
        g_strdup_printf("%ld\\%ld\\%ld", lround((116 * y - 16) * 655.35),
                        lround((500 * (x - y) + 128) * 257), lround((200 * (y - z) + 128) * 257));
    dicom_put_string(item, TAG_RECOMMENDED_DISPLAY_CIELAB_VALUE, lab);
}

static char *segment_description(const Findings *findings, const Outline *outline)
{
    if (outline->structure->paired)
        return g_strconcat(outline->reason != NULL ? "Outlined in part. " : "", WORDING_DISCLAIMER,
                           NULL);
    g_autofree char *title = mass_title(findings, outline);
    g_autofree char *caution = mass_caution(findings);
    return g_strdup_printf("%s%s. %s %s", title,
                           outline->reason != NULL ? ", outlined in part" : "", caution,
                           WORDING_DISCLAIMER);
}

/* The side qualifies an organ, or else the place where a lesion lies. */
static void put_type_and_side(DicomItem *item, const Structure *structure, const Code *side)
{
    put_code(item, TAG_SEGMENTED_PROPERTY_CATEGORY_CODE_SEQUENCE, code_of_category(structure));
    DicomItem *type = put_code(item, TAG_SEGMENTED_PROPERTY_TYPE_CODE_SEQUENCE, &structure->code);
    if (structure->site.value == NULL)
        put_code(type, TAG_SEGMENTED_PROPERTY_TYPE_MODIFIER_CODE_SEQUENCE, side);
    else
        put_code(put_code(item, TAG_ANATOMIC_REGION_SEQUENCE, &structure->site),
                 TAG_ANATOMIC_REGION_MODIFIER_SEQUENCE, side);
}

static void describe_segment(DicomItem *root, const Findings *findings, const Segment *segment)
{
    const Outline *outline = segment->outline;
    g_autofree char *description = segment_description(findings, outline);
    DicomItem *item = dicom_add_item(root, TAG_SEGMENT_SEQUENCE);
    put_integer(item, TAG_SEGMENT_NUMBER, segment->number);
    dicom_put_utf8(item, TAG_SEGMENT_LABEL, segment->label);
    dicom_put_string(item, TAG_SEGMENT_DESCRIPTION, description);
    dicom_put_string(item, TAG_SEGMENT_ALGORITHM_TYPE, "AUTOMATIC");
    dicom_put_string(item, TAG_SEGMENT_ALGORITHM_NAME, OBJECT_SOFTWARE " " ORBITD_VERSION);
    put_type_and_side(item, outline->structure, code_of_side(outline->side));
    dicom_put_utf8(item, TAG_TRACKING_ID, segment->label);
    dicom_put_string(item, TAG_TRACKING_UID, segment->tracking_uid.text);
    put_colour(item, outline_colour(outline));
}

static void describe_image(DicomItem *root, const Series *series)
{
    dicom_put_string(root, TAG_IMAGE_TYPE, "DERIVED\\PRIMARY");
    dicom_put_string(root, TAG_CONTENT_LABEL, "ORBITD");
    dicom_put_string(root, TAG_CONTENT_DESCRIPTION, "Automatic, unverified, for research use only");
    dicom_put_string(root, TAG_CONTENT_CREATOR_NAME, NULL);
    dicom_put_string(root, TAG_SEGMENTATION_TYPE, "BINARY");
    dicom_put_string(root, TAG_PHOTOMETRIC_INTERPRETATION, "MONOCHROME2");
    put_integer(root, TAG_SAMPLES_PER_PIXEL, 1);
    put_integer(root, TAG_ROWS, series->scan.rows);
    put_integer(root, TAG_COLUMNS, series->scan.columns);
    put_integer(root, TAG_BITS_ALLOCATED, 1);
    put_integer(root, TAG_BITS_STORED, 1);
    put_integer(root, TAG_HIGH_BIT, 0);
    put_integer(root, TAG_PIXEL_REPRESENTATION, 0);
    object_inherit_lossiness(root, series);
}

static bool has_ambiguous_source(const Series *series)
{
    for (int i = 0; i < series->scan.count; i++)
        if (series->sources[i].ambiguous)
            return true;
    return false;
}

static void refer_to_source(DicomItem *root, const Series *series)
{
    /* The module is optional. Viewers match this UID with the source's, valid or not. */
    g_autofree char *space = dicom_get_string(series->header, TAG_FRAME_OF_REFERENCE_UID);
    if (space != NULL && dicom_copy(root, series->header, TAG_FRAME_OF_REFERENCE_UID))
        dicom_put_string(root, TAG_POSITION_REFERENCE_INDICATOR, NULL);
    DicomItem *item = dicom_add_item(root, TAG_REFERENCED_SERIES_SEQUENCE);
    dicom_put_string(item, TAG_SERIES_INSTANCE_UID, series->label.series_uid);
    object_list_sources(item, TAG_REFERENCED_INSTANCE_SEQUENCE, series);
    /* That list may hold only images that the object refers to elsewhere. */
    if (has_ambiguous_source(series))
        object_list_sources(root, TAG_SOURCE_IMAGE_SEQUENCE, series);
}

static void add_dimension(DicomItem *root, const Uid *organization, DicomTag group, DicomTag index)
{
    DicomItem *item = dicom_add_item(root, TAG_DIMENSION_INDEX_SEQUENCE);
    g_autofree char *group_text = g_strdup_printf("(%04x,%04x)", group >> 16, group & 0xFFFF);
    g_autofree char *index_text = g_strdup_printf("(%04x,%04x)", index >> 16, index & 0xFFFF);
    dicom_put_string(item, TAG_DIMENSION_ORGANIZATION_UID, organization->text);
    dicom_put_string(item, TAG_FUNCTIONAL_GROUP_POINTER, group_text);
    dicom_put_string(item, TAG_DIMENSION_INDEX_POINTER, index_text);
}

static void describe_dimensions(DicomItem *root)
{
    const Uid organization = uid_new();
    dicom_put_string(dicom_add_item(root, TAG_DIMENSION_ORGANIZATION_SEQUENCE),
                     TAG_DIMENSION_ORGANIZATION_UID, organization.text);
    add_dimension(root, &organization, TAG_SEGMENT_IDENTIFICATION_SEQUENCE,
                  TAG_REFERENCED_SEGMENT_NUMBER);
    add_dimension(root, &organization, TAG_PLANE_POSITION_SEQUENCE, TAG_IMAGE_POSITION_PATIENT);
}

/* Viewers want one spacing. Where the step varies, each frame's own position is what counts. */
static double mean_step(const Scan *scan, const Mask *mask)
{
    const int first = MIN(mask->first[2], scan->count - 2);
    const int last = MAX(mask->first[2] + mask->size[2] - 1, first + 1);
    const double span = scan_height(scan, last) - scan_height(scan, first);
    return round(span / (last - first) * 1e6) / 1e6;
}

static void describe_grid(DicomItem *root, const Series *series, const Mask *mask)
{
    DicomItem *shared = dicom_add_item(root, TAG_SHARED_FUNCTIONAL_GROUPS_SEQUENCE);
    put_decimals(dicom_add_item(shared, TAG_PLANE_ORIENTATION_SEQUENCE),
                 TAG_IMAGE_ORIENTATION_PATIENT, series->orientation, 6);
    const double step = mean_step(&series->scan, mask);
    const double thickness = series->scan.slices[mask->first[2]].thickness;
    DicomItem *measures = dicom_add_item(shared, TAG_PIXEL_MEASURES_SEQUENCE);
    put_decimals(measures, TAG_PIXEL_SPACING, series->pixel_spacing, 2);
    put_decimals(measures, TAG_SLICE_THICKNESS, thickness > 0 ? &thickness : &step, 1);
    put_decimals(measures, TAG_SPACING_BETWEEN_SLICES, &step, 1);
}

/* Dimension indices count, from 1, only the positions that have frames. */
static int position_index(const Object *object, int slice)
{
    int index = 0;
    for (int i = 0; i <= slice; i++)
        index += segments_use_slice(object->segments, i) ? 1 : 0;
    return index;
}

/* A reader trusts a reference over a position, so one that fits several slices is not given. */
static void refer_to_slice(DicomItem *frame, const SliceSource *slice)
{
    DicomItem *derivation = dicom_add_item(frame, TAG_DERIVATION_IMAGE_SEQUENCE);
    put_code(derivation, TAG_DERIVATION_CODE_SEQUENCE, &SEGMENTATION);
    if (slice->ambiguous) {
        dicom_put_string(derivation, TAG_SOURCE_IMAGE_SEQUENCE, NULL);
        return;
    }
    DicomItem *source = object_refer_to_slice(derivation, TAG_SOURCE_IMAGE_SEQUENCE, slice);
    put_code(source, TAG_PURPOSE_OF_REFERENCE_CODE_SEQUENCE, &SOURCE_IMAGE);
    dicom_put_string(source, TAG_SPATIAL_LOCATIONS_PRESERVED, "YES");
}

static void describe_frame(DicomItem *root, const Series *series, const Segment *segment, int slice)
{
    const int number = segment->number;
    DicomItem *frame = dicom_add_item(root, TAG_PER_FRAME_FUNCTIONAL_GROUPS_SEQUENCE);
    refer_to_slice(frame, &series->sources[slice]);
    g_autofree char *indices =
        g_strdup_printf("%d\\%d", number, position_index(segment->object, slice));
    dicom_put_string(dicom_add_item(frame, TAG_FRAME_CONTENT_SEQUENCE), TAG_DIMENSION_INDEX_VALUES,
                     indices);
    const Vec3 at = series->scan.slices[slice].position;
    put_decimals(dicom_add_item(frame, TAG_PLANE_POSITION_SEQUENCE), TAG_IMAGE_POSITION_PATIENT,
                 (double[]){at.x, at.y, at.z}, 3);
    put_integer(dicom_add_item(frame, TAG_SEGMENT_IDENTIFICATION_SEQUENCE),
                TAG_REFERENCED_SEGMENT_NUMBER, number);
}

/* A frame starts at the bit after the last one, not at a whole byte. */
static void pack_frame(uint8_t *bits, size_t frame, const Scan *scan, const Mask *mask, int slice)
{
    const size_t area = (size_t)mask->size[0] * mask->size[1];
    const uint8_t *voxel = mask->voxels + (slice - mask->first[2]) * area;
    for (int row = mask->first[1]; row < mask->first[1] + mask->size[1]; row++) {
        const size_t first = (frame * scan->rows + row) * scan->columns + mask->first[0];
        for (size_t bit = first; bit < first + mask->size[0]; bit++)
            if (*voxel++ != 0)
                bits[bit / 8] |= 1U << (bit % 8);
    }
}

static void put_frames(DicomItem *root, const Series *series, const Object *object)
{
    const Scan *scan = &series->scan;
    int frames = 0;
    EACH (Segment, segment, object->segments)
        frames += segment->mask->size[2];
    const size_t even_size = ((size_t)frames * scan->rows * scan->columns + 15) / 16 * 2;
    uint8_t *bits = dicom_put_pixels(root, even_size);

    size_t frame = 0;
    EACH (Segment, segment, object->segments) {
        const Mask *mask = segment->mask;
        for (int slice = mask->first[2]; slice < mask->first[2] + mask->size[2]; slice++) {
            describe_frame(root, series, segment, slice);
            pack_frame(bits, frame++, scan, mask, slice);
        }
    }
    put_integer(root, TAG_NUMBER_OF_FRAMES, frames);
}

DicomFile *seg_build(const ObjectSet *set, const Object *object)
{
    const Series *series = set->report->series;
    DicomFile *file = object_new(set, object);
    DicomItem *root = dicom_file_root(file);
    describe_image(root, series);
    refer_to_source(root, series);
    describe_dimensions(root);
    describe_grid(root, series, ((Segment *)object->segments->pdata[0])->mask);
    EACH (Segment, segment, object->segments)
        describe_segment(root, set->report->findings, segment);
    dicom_put_string(root, TAG_SEGMENTS_OVERLAP, "NO");
    put_frames(root, series, object);
    return file;
}
