#include "mass_members.h"

#include "text/mass_description.h"
#include "values.h"

static json_t *sign_json(Sign sign)
{
    return sign == SIGN_UNKNOWN ? json_null() : json_boolean(sign == SIGN_PRESENT);
}

static json_t *rounded(double value, int places)
{
    return number_json(findings_round(value, places));
}

static json_t *neighbours_json(const Description *mass)
{
    json_t *touches = json_array(), *displaces = json_array(), *unknown = json_array();
    bool compared = false;
    EACH_NEIGHBOUR (neighbour, mass) {
        compared |= neighbour->displaced != SIGN_UNKNOWN;
        g_autoptr(json_t) name = json_string(description_neighbour(neighbour));
        if (neighbour->touched != SIGN_ABSENT)
            json_array_append(neighbour->touched == SIGN_PRESENT ? touches : unknown, name);
        if (neighbour->displaced == SIGN_PRESENT)
            json_array_append(displaces, name);
    }
    json_t *members = json_pack("{so so so}", "touches", touches, "displaces", displaces,
                                "contact_unknown", unknown);
    if (!compared)
        json_object_set_new(members, "displaces", json_null());
    if (mass->neighbours[0].structure == NULL)
        EACH_MEMBER (key, list, members)
            json_object_set_new(members, key, json_null());
    return members;
}

json_t *mass_members(const Description *description)
{
    const Description blank = description_blank(), *mass = description ?: &blank;
    json_t *features = json_object();
    for (Feature feature = 0; feature < FEATURE_COUNT; feature++)
        json_object_set_new(features, FEATURE_NAMES[feature], rounded(mass->features[feature], 3));
    // clang-format off
    json_t *members = json_pack(
        "{ss? ss? s{so so so} so ss? ss? so so ss? so so ss? so so}",
        "compartment", description_compartment(mass),
        "quadrant", description_quadrant(mass),
        "diameters_mm",
            "across", rounded(mass->across_mm, 1),
            "front_to_back", rounded(mass->front_to_back_mm, 1),
            "height", rounded(mass->height_mm, 1),
        "apex_distance_mm", rounded(mass->apex_mm, 1),
        "shape", description_shape(mass),
        "margin", description_margin(mass),
        "fat", sign_json(mass->fat),
        "calcium", sign_json(mass->calcium),
        "bone", description_bone(mass),
        "beyond_orbit", sign_json(mass->beyond_orbit),
        "bilateral", sign_json(mass->bilateral),
        "pattern", description_pattern(mass),
        "pattern_reasons", lines_json(g_strdupv((char **)mass->reasons)),
        "features", features);
    // clang-format on
    json_object_update_new(members, neighbours_json(mass));
    return members;
}
