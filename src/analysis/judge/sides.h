/* A measurement of both sides, and one side against the other. */
#pragma once

#include "orbitd/catalog/findings.h"

static inline Measurement *measurement_of(const Findings *findings, const char *structure,
                                          const char *measure)
{
    return findings_measurement(
        findings, findings_outline(findings, catalog_structure(structure), SIDE_RIGHT), measure);
}

/* Over the other side. */
static inline double excess(const Measurement *measurement, Side side)
{
    return measurement_difference(measurement) * (side == SIDE_LEFT ? 1 : -1);
}
