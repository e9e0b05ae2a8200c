#include "orbitd/volume/mask.h"

Mask *mask_new(const int first[3], const int size[3])
{
    Mask *mask = g_new(Mask, 1);
    memcpy(mask->first, first, sizeof mask->first);
    memcpy(mask->size, size, sizeof mask->size);
    mask->voxels = g_new0(uint8_t, (size_t)size[0] * size[1] * size[2]);
    return mask;
}

void mask_free(Mask *mask)
{
    if (mask == NULL)
        return;
    g_free(mask->voxels);
    g_free(mask);
}

uint8_t *mask_at(const Mask *mask, const int at[3])
{
    const int *first = mask->first, *size = mask->size;
    return &mask->voxels[((size_t)(at[2] - first[2]) * size[1] + at[1] - first[1]) * size[0] +
                         at[0] - first[0]];
}

bool mask_get(const Mask *mask, int column, int row, int slice)
{
    const int at[3] = {column, row, slice};
    for (int axis = 0; axis < 3; axis++)
        if (at[axis] < mask->first[axis] || at[axis] >= mask->first[axis] + mask->size[axis])
            return false;
    return *mask_at(mask, at);
}

Mask *mask_trimmed(const Mask *mask)
{
    int first[3] = {INT_MAX, INT_MAX, INT_MAX}, end[3] = {0}, size[3];
    const int width = mask->size[0];
    for (int row = 0; row < mask->size[1] * mask->size[2]; row++) {
        const uint8_t *voxels = mask->voxels + (size_t)row * width, *set = memchr(voxels, 1, width);
        if (set == NULL)
            continue;
        const int at[3] = {(int)(set - voxels), row % mask->size[1], row / mask->size[1]};
        const int last[3] = {(int)((const uint8_t *)memrchr(voxels, 1, width) - voxels), at[1],
                             at[2]};
        for (int axis = 0; axis < 3; axis++) {
            first[axis] = MIN(first[axis], mask->first[axis] + at[axis]);
            end[axis] = MAX(end[axis], mask->first[axis] + last[axis] + 1);
        }
    }
    if (first[0] == INT_MAX)
        return NULL;
    for (int axis = 0; axis < 3; axis++)
        size[axis] = end[axis] - first[axis];
    Mask *trimmed = mask_new(first, size);
    uint8_t *to = trimmed->voxels;
    for (int slice = first[2]; slice < end[2]; slice++)
        for (int row = first[1]; row < end[1]; row++, to += size[0])
            memcpy(to, mask_at(mask, (int[]){first[0], row, slice}), size[0]);
    return trimmed;
}

static void add_voxels(Mask *sum, const Mask *mask)
{
    const uint8_t *from = mask->voxels;
    for (int k = 0; k < mask->size[2]; k++)
        for (int j = 0; j < mask->size[1]; j++) {
            uint8_t *to =
                mask_at(sum, (int[]){mask->first[0], mask->first[1] + j, mask->first[2] + k});
            for (int i = 0; i < mask->size[0]; i++)
                to[i] |= *from++;
        }
}

Mask *mask_union(const Mask *first, const Mask *second)
{
    first = first ?: second;
    int low[3], size[3];
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = MIN(first->first[axis], second->first[axis]);
        size[axis] =
            MAX(first->first[axis] + first->size[axis], second->first[axis] + second->size[axis]) -
            low[axis];
    }
    Mask *sum = mask_new(low, size);
    add_voxels(sum, first);
    add_voxels(sum, second);
    return sum;
}

double mask_subtract(Mask *mask, const Mask *other)
{
    size_t own = 0, shared = 0;
    for (size_t i = 0, count = (size_t)mask->size[0] * mask->size[1] * mask->size[2]; i < count;
         i++)
        own += mask->voxels[i];
    int low[3], end[3];
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = MAX(mask->first[axis], other->first[axis]);
        end[axis] =
            MIN(mask->first[axis] + mask->size[axis], other->first[axis] + other->size[axis]);
    }
    const int width = end[0] - low[0];
    for (int slice = low[2]; width > 0 && slice < end[2]; slice++)
        for (int row = low[1]; row < end[1]; row++) {
            uint8_t *ours = mask_at(mask, (int[]){low[0], row, slice});
            const uint8_t *theirs = mask_at(other, (int[]){low[0], row, slice});
            for (int i = 0; i < width; i++)
                shared += ours[i] & theirs[i], ours[i] &= !theirs[i];
        }
    return (double)shared / (double)own;
}
