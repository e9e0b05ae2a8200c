#include "object_set.h"

#include "text/wording.h"

#include "orbitd/report/follow_up.h"

static void segment_free(void *segment)
{
    g_free(((Segment *)segment)->label);
    mask_free(((Segment *)segment)->mask);
    g_free(segment);
}

static void object_free(void *object)
{
    g_ptr_array_unref(((Object *)object)->segments);
    g_free(object);
}

/* A part gives way to a mass in its SEG, though that comes after it. */
static Mask *own_voxels(const Findings *findings, const Outline *outline, const Object *object)
{
    g_autoptr(Mask) mask = mask_trimmed(outline->mask);
    EACH (Outline, mass, findings->outlines)
        if (mass->number > 0 && !catalog_is_subject(outline->structure) &&
            g_str_equal(mass->object, outline->object))
            mask_subtract(mask, mass->mask);
    EACH (Segment, earlier, object->segments)
        mask_subtract(mask, earlier->mask);
    return mask_trimmed(mask);
}

static void add_segment(ObjectSet *set, const Outline *outline)
{
    EACH (Object, object, set->objects) {
        Mask *mask = g_str_equal(outline->object, object->row->file)
                         ? own_voxels(set->report->findings, outline, object)
                         : NULL;
        if (mask == NULL)
            continue;
        Segment *segment = g_new(Segment, 1);
        *segment = (Segment){outline,
                             object,
                             (int)object->segments->len + 1,
                             mask,
                             wording_label(outline),
                             uid_or_new(follow_up_outline_uid(set->report->follow_up, outline))};
        g_ptr_array_add(object->segments, segment);
        g_ptr_array_add(set->segments, segment);
    }
}

/* Without segments, the SR is itself a text. */
static bool is_needed(const ObjectSet *set, const Object *object)
{
    const ObjectForm form = object->row->form;
    return form == FORM_SEG ? object->segments->len > 0
                            : form != FORM_TEXT || set->segments->len > 0;
}

ObjectSet *object_set_new(const Report *report)
{
    ObjectSet *set = g_new(ObjectSet, 1);
    *set = (ObjectSet){report, g_ptr_array_new_null_terminated(1, object_free, true),
                       g_ptr_array_new_null_terminated(1, segment_free, true), uid_new()};
    EACH_ROW (row, OBJECTS) {
        Object *object = g_new(Object, 1);
        *object =
            (Object){row, uid_new(), uid_new(), g_ptr_array_new_null_terminated(1, NULL, true)};
        g_ptr_array_add(set->objects, object);
    }
    if (report->findings != NULL)
        EACH (const Outline, outline, report->findings->outlines)
            if (outline->mask != NULL)
                add_segment(set, outline);
    for (guint i = set->objects->len; i-- > 0;)
        if (!is_needed(set, set->objects->pdata[i]))
            g_ptr_array_remove_index(set->objects, i);
    return set;
}

void object_set_free(ObjectSet *set)
{
    g_ptr_array_unref(set->objects);
    g_ptr_array_unref(set->segments);
    g_free(set);
}

bool segments_use_slice(const GPtrArray *segments, int slice)
{
    EACH (Segment, segment, segments) {
        const Mask *mask = segment->mask;
        if (slice >= mask->first[2] && slice < mask->first[2] + mask->size[2])
            return true;
    }
    return false;
}
