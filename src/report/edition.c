#include "edition.h"

#include "mass_wording.h"
#include "wording.h"

#include <sys/random.h>

enum {
    UUID_BYTES = 16
};

static const char *const SOP_CLASSES[OBJECT_COUNT] = {
    [OBJECT_SEG] = "1.2.840.10008.5.1.4.1.1.66.4",
    [OBJECT_SR] = "1.2.840.10008.5.1.4.1.1.88.33",
    [OBJECT_SUMMARY] = "1.2.840.10008.5.1.4.1.1.7",
};

/* Orange and sky blue stay apart in every common kind of colour blindness. */
static const uint8_t GLOBE_RGB[SIDE_COUNT][3] = {{255, 176, 32}, {86, 190, 255}};
static const uint8_t ORBIT_RGB[SIDE_COUNT][3] = {{220, 94, 0}, {0, 120, 220}};
static const uint8_t MASS_RGB[][3] = {
    {255, 110, 230}, {110, 240, 130}, {200, 160, 255}, {245, 245, 160}};
static const Code *const SIDE_CODES[SIDE_COUNT] = {&RIGHT, &LEFT};

static Uid uid_from_uuid(uint8_t bytes[UUID_BYTES], int version)
{
    bytes[6] = (bytes[6] & 0x0F) | version << 4;
    bytes[8] = (bytes[8] & 0x3F) | 0x80;
    unsigned __int128 number = 0;
    for (int i = 0; i < UUID_BYTES; i++)
        number = number << 8 | bytes[i];
    char digits[UID_SIZE] = {0};
    for (int i = 0; number > 0; i++, number /= 10)
        digits[i] = (char)('0' + (int)(number % 10));
    Uid uid = {"2.25."};
    g_strlcat(uid.text, g_strreverse(digits), sizeof uid.text);
    return uid;
}

Uid uid_new(void)
{
    uint8_t bytes[UUID_BYTES];
    if (getrandom(bytes, sizeof bytes, 0) != sizeof bytes)
        g_error("the kernel gave no random bytes");
    return uid_from_uuid(bytes, 4);
}

Uid uid_from_name(const char *name)
{
    uint8_t digest[32];
    gsize size = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const guchar *)name, -1);
    g_checksum_get_digest(checksum, digest, &size);
    return uid_from_uuid(digest, 8);
}

/* Takes `label`. */
static Segment outline(char *label, const Mask *mask, double volume_ml, const Code *site, Side side)
{
    return (Segment){
        .label = label,
        .category = &ANATOMICAL_STRUCTURE,
        .type = site,
        .site = site,
        .laterality = SIDE_CODES[side],
        .mask = mask,
        .volume_ml = volume_ml,
        .diameter_mm = NAN,
        .protrusion_mm = NAN,
        .tracking_uid = uid_new(),
    };
}

static void add_globes(GArray *segments, const GlobeFindings *globes)
{
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const Structure *globe = &globes->side[side];
        if (globe->mask == NULL)
            continue;
        Segment segment =
            outline(g_strdup(wording_globe(side)), globe->mask, globe->volume_ml, &EYEBALL, side);
        segment.rgb = GLOBE_RGB[side];
        segment.diameter_mm = globes->diameter_mm[side];
        segment.protrusion_mm = globes->protrusion_mm[side];
        g_array_append_val(segments, segment);
    }
}

static void add_orbits(GArray *segments, const OrbitFindings *orbits)
{
    for (Side side = 0; side < SIDE_COUNT; side++) {
        const Structure *orbit = &orbits->side[side];
        if (orbit->mask == NULL)
            continue;
        Segment segment =
            outline(g_strdup(wording_orbit(side)), orbit->mask, orbit->volume_ml, &ORBIT, side);
        segment.rgb = ORBIT_RGB[side];
        g_array_append_val(segments, segment);
    }
}

static void add_masses(GArray *segments, const MassFindings *masses)
{
    for (guint i = 0; i < masses->found->len; i++) {
        const Mass *mass = mass_at(masses, i);
        Segment segment = outline(mass_label(i), mass->mask, mass->volume_ml, &ORBIT, mass->side);
        segment.category = &ABNORMAL_STRUCTURE;
        segment.type = &MASS;
        segment.rgb = MASS_RGB[i % G_N_ELEMENTS(MASS_RGB)];
        segment.mass = mass;
        segment.mass_index = i;
        g_array_append_val(segments, segment);
    }
}

static void clear_segment(void *segment)
{
    g_free(((Segment *)segment)->label);
}

Edition *edition_new(const Report *report)
{
    Edition *edition = g_new0(Edition, 1);
    edition->report = report;
    edition->time = g_date_time_new_now_local();
    edition->study_uid = uid_new();
    for (ObjectKind kind = 0; kind < OBJECT_COUNT; kind++)
        edition->objects[kind] = (ObjectIds){SOP_CLASSES[kind], uid_new(), uid_new()};
    edition->segments = g_array_new(FALSE, FALSE, sizeof(Segment));
    g_array_set_clear_func(edition->segments, clear_segment);
    if (report->findings == NULL)
        return edition;
    add_globes(edition->segments, &report->findings->globes);
    add_orbits(edition->segments, &report->findings->orbits);
    add_masses(edition->segments, &report->findings->masses);
    return edition;
}

void edition_free(Edition *edition)
{
    g_array_unref(edition->segments);
    g_date_time_unref(edition->time);
    g_free(edition);
}

const Segment *edition_segment_of(const Edition *edition, const Mask *mask)
{
    for (guint i = 0; i < edition->segments->len; i++)
        if (edition_segment(edition, i)->mask == mask)
            return edition_segment(edition, i);
    return NULL;
}

bool edition_uses_slice(const Edition *edition, int slice)
{
    for (guint i = 0; i < edition->segments->len; i++) {
        const Mask *mask = edition_segment(edition, i)->mask;
        if (slice >= mask->first[2] && slice < mask->first[2] + mask->size[2])
            return true;
    }
    return false;
}
