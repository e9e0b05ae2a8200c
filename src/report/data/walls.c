#include "walls.h"

static json_t *displacement_json(const Displacement *found)
{
    json_t *walls = json_array(), *muscles = json_array();
    for (int i = 0; found->walls[i] != NULL; i++)
        json_array_append_new(walls, json_string(found->walls[i]));
    for (int i = 0; found->muscles[i] != NULL; i++)
        json_array_append_new(muscles, json_string(found->muscles[i]->name));
    return json_pack("{so ss sf sf sf so so}", "walls", walls, "compared_with",
                     found->from_mirror ? "other_orbit" : "training_heads", "area_cm2",
                     found->area_cm2, "added_ml", found->added_ml, "depth_mm", found->depth_mm,
                     "point_mm", vector_json(found->to, 1), "muscles_in_gap", muscles);
}

static json_t *side_json(const Walls *walls)
{
    if (!walls->searched)
        return json_null();
    json_t *displaced = json_array();
    for (int i = 0; i < walls->count; i++)
        json_array_append_new(displaced, displacement_json(&walls->displaced[i]));
    const WallScores *scores = &walls->scores;
    return json_pack("{so so s{so so so}}", "mirror_distance_mm", number_json(walls->mirror_mm),
                     "displaced", displaced, "scores_ml", "beyond_other",
                     number_json(scores->beyond_other_ml), "beyond_shape",
                     number_json(scores->beyond_shape_ml), "within_other",
                     number_json(scores->within_other_ml));
}

json_t *walls_json(const Findings *findings)
{
    json_t *json = json_object();
    for (Side side = 0; side < SIDE_COUNT; side++)
        json_object_set_new(json, findings_side_name(side), side_json(&findings->walls[side]));
    return json;
}
