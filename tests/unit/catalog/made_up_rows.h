/* What tests/system's test_catalog.py adds to the catalogue. */
#pragma once

// clang-format off
#define MADE_UP_structures \
    {"bead", "glass bead", "glass beads", OF_ORBITS, .code = {PRIVATE_SCHEME, "BEAD", "Glass bead"}, \
     .paired = true, .object = OBJECT_OF_OTHERS, .rgb = {{10, 250, 10}, {250, 10, 10}}, \
     .smallest_ml = 0.1, .spare_ml = 0.05},
#define MADE_UP_measures \
    {"volume", "bead", VOLUME}, \
    {"span", "bead", BY_LONGEST, &MM, .title = "Span", .code = {PRIVATE_SCHEME, "SPAN", "Span"}, \
     .difference = {{PRIVATE_SCHEME, "SPAN_DIFF", "Span difference"}, .group = "Bead differences"}},
#define MADE_UP_flags \
    {"bead_long", "bead", "The {side} glass bead is long.", "Beads differ by maker.", \
     .measure = "span", .differs_by = 1, .sought = "long glass bead", .plane = PLANE_CORONAL},
// clang-format on
