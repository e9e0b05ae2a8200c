/* Which part of the body a series is of, as far as its header says. */
#pragma once

#include "orbitd/series/series.h"

BodyPart body_part_read(DicomItem *header);
