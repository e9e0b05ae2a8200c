/* Whether a frame's values are anatomy that can be measured. */
#pragma once

#include "view.h"

#include "orbitd/volume/scan.h"

/* Image Type and Frame Type, as one text. The caller frees it. */
char *content_type(const FrameView *view, Modality modality);

/* What the frame shows instead, completing "left out as ..."; or NULL if it is a plain slice. */
const char *content_objection(const FrameView *view, Modality modality);
