#include "edition.h"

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

static Segment anatomy(const Structure *structure, const Code *type, Side side)
{
    return (Segment){
        .category = &ANATOMICAL_STRUCTURE,
        .type = type,
        .site = type,
        .laterality = SIDE_CODES[side],
        .mask = structure->mask,
        .volume_ml = structure->volume_ml,
        .diameter_mm = NAN,
        .protrusion_mm = NAN,
        .tracking_uid = uid_new(),
    };
}

static void add_globes(GArray *segments, const GlobeFindings *globes)
{
    for (Side side = 0; side < SIDE_COUNT; side++) {
        Segment segment = anatomy(&globes->side[side], &EYEBALL, side);
        segment.label = wording_globe(side);
        segment.rgb = GLOBE_RGB[side];
        segment.diameter_mm = globes->diameter_mm[side];
        segment.protrusion_mm = globes->protrusion_mm[side];
        if (segment.mask != NULL)
            g_array_append_val(segments, segment);
    }
}

static void add_orbits(GArray *segments, const OrbitFindings *orbits)
{
    for (Side side = 0; side < SIDE_COUNT; side++) {
        Segment segment = anatomy(&orbits->side[side], &ORBIT, side);
        segment.label = wording_orbit(side);
        segment.rgb = ORBIT_RGB[side];
        if (segment.mask != NULL)
            g_array_append_val(segments, segment);
    }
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
    if (report->findings == NULL)
        return edition;
    add_globes(edition->segments, &report->findings->globes);
    add_orbits(edition->segments, &report->findings->orbits);
    return edition;
}

void edition_free(Edition *edition)
{
    g_array_unref(edition->segments);
    g_date_time_unref(edition->time);
    g_free(edition);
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
