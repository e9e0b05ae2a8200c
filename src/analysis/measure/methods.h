/* From a drawing to an outline and its measurements. */
#pragma once

#include "segment/segmenter.h"

#define METHODS_MOVED "The head seems to have moved while the orbits were scanned."
#define METHODS_CT_ONLY "Measured on CT only."
#define METHODS_SHIELDED "Eye shields make the tissue read too dense."

/* NULL if the scan shows the whole of a paired structure. */
char *methods_why_unseen(const Outline *outline, const Drawing *drawing, const Scan *scan);

/* Gives a reason to each measurement so far that its method cannot take on this scan. */
void methods_explain(Findings *findings, Modality modality);

/* Gives the outline a surface and a mask if it lacks them, and takes each of its measures whose
 * method is not BY_OWN_STAGE. One that has a reason gets only its density. Threads may do this for
 * different outlines at once. A new mask keeps clear of `taken`, which may be NULL. */
void methods_measure(const Findings *findings, Outline *outline, const Drawing *drawing,
                     const Scan *scan, const Mask *taken);

/* Through the centre of a region, along a unit direction. */
double methods_breadth(const Volume *region, Vec3 centre, Vec3 direction);
