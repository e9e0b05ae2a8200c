#include "orbitd/analysis/findings.h"

static void clear_flag(void *flag)
{
    g_free(((Flag *)flag)->text);
}

static void clear_structure(Structure *structure)
{
    mask_free(structure->mask);
    g_free(structure->reason);
}

static void clear_mass(void *mass)
{
    mask_free(((Mass *)mass)->mask);
    g_free(((Mass *)mass)->reason);
}

Findings *findings_new(void)
{
    Findings *findings = g_new0(Findings, 1);
    GlobeFindings *globes = &findings->globes;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        globes->side[side].volume_ml = findings->orbits.side[side].volume_ml = NAN;
        globes->diameter_mm[side] = globes->protrusion_mm[side] = NAN;
    }
    findings->orbits.difference_ml = NAN;
    globes->igvd_ml = globes->z = globes->limit_ml = NAN;
    globes->flags = g_array_new(FALSE, FALSE, sizeof(Flag));
    g_array_set_clear_func(globes->flags, clear_flag);
    findings->masses.found = g_array_new(FALSE, FALSE, sizeof(Mass));
    g_array_set_clear_func(findings->masses.found, clear_mass);
    return findings;
}

void findings_free(Findings *findings)
{
    if (findings == NULL)
        return;
    GlobeFindings *globes = &findings->globes;
    for (Side side = 0; side < SIDE_COUNT; side++) {
        clear_structure(&globes->side[side]);
        clear_structure(&findings->orbits.side[side]);
    }
    g_array_unref(globes->flags);
    g_free(globes->no_z_reason);
    g_free(globes->completion.reason);
    g_free(globes->no_protrusion_reason);
    g_free(findings->orbits.completion.reason);
    g_array_unref(findings->masses.found);
    g_free(findings->masses.completion.reason);
    g_free(findings);
}

const char *findings_side_name(Side side)
{
    return side == SIDE_RIGHT ? "right" : "left";
}

double findings_round(double value, int places)
{
    return round(value * pow(10, places)) / pow(10, places) + 0.0;
}

double findings_difference(const double mm[SIDE_COUNT])
{
    return findings_round(mm[SIDE_LEFT] - mm[SIDE_RIGHT], 1);
}

void findings_fail(Completion *completion, const char *reason)
{
    completion->status = STATUS_FAILED;
    g_autofree char *earlier = completion->reason;
    completion->reason = earlier == NULL || g_str_equal(earlier, reason)
                             ? g_strdup(reason)
                             : g_strjoin(" ", earlier, reason, NULL);
}
