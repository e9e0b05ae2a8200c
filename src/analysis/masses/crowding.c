#include "crowding.h"

#define MOST_SHARE_IN_MASS 0.1

/* No fat shows the border between a part and a mass that touches it, and the model then draws too
 * little of the part. Healthy fellows seldom differ by this much. */
#define LEAST_SHARE_OF_FELLOW 0.85

static bool is_drawn_part(const Outline *outline)
{
    return !catalog_is_subject(outline->structure) && outline->mask != NULL;
}

/* Takes the reason. */
static void withhold_numbers(Findings *findings, Outline *part, char *reason)
{
    part->reason = reason;
    EACH (Measurement, measurement, findings->measurements)
        if (measurement_is_of(measurement, part))
            measurement->value[part->side] = NAN;
}

static bool is_invaded(const Findings *findings, const Outline *part)
{
    EACH (Outline, mass, findings->outlines) {
        if (mass->description == NULL)
            continue;
        g_autoptr(Mask) own = mask_trimmed(part->mask);
        if (mask_subtract(own, mass->mask) > MOST_SHARE_IN_MASS)
            return true;
    }
    return false;
}

static bool is_touched(const Findings *findings, const Outline *part)
{
    EACH (Outline, mass, findings->outlines)
        for (int i = 0; mass->description != NULL && i < MOST_NEIGHBOURS; i++) {
            const Neighbour *neighbour = &mass->description->neighbours[i];
            if (mass->side == part->side && neighbour->structure == part->structure &&
                neighbour->touched == SIGN_PRESENT)
                return true;
        }
    return false;
}

/* Only an untouched fellow can show that it is whole. */
static bool is_pressed(const Findings *findings, const Outline *part)
{
    const Outline *fellow = findings_outline(findings, part->structure, SIDE_LEFT - part->side);
    return is_touched(findings, part) &&
           (is_touched(findings, fellow) ||
            !(findings_value(findings, part, "volume") >=
              LEAST_SHARE_OF_FELLOW * findings_value(findings, fellow, "volume")));
}

void crowding_withhold(Findings *findings)
{
    const char *mass = findings_mass_noun(findings);
    EACH (Outline, part, findings->outlines)
        if (is_drawn_part(part) && is_invaded(findings, part)) {
            withhold_numbers(findings, part,
                             g_strdup_printf("The %s %s cannot be told from the %s.",
                                             findings_side_name(part->side), part->structure->noun,
                                             mass));
            g_clear_pointer(&part->surface, volume_free);
            g_clear_pointer(&part->mask, mask_free);
        }
    EACH (Outline, part, findings->outlines)
        if (is_drawn_part(part) && is_pressed(findings, part))
            withhold_numbers(findings, part,
                             g_strdup_printf("Outlined only in part, against the %s.", mass));
}
