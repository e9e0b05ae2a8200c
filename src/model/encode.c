#include "encode.h"

#include "orbitd/volume/statistics.h"

static void apply_window(const Window *window, const Volume *image, double unit, float *channel)
{
    float outside = window->modality == MODALITY_CT ? SCAN_AIR_HU : 0;
    float low = (float)(window->low * unit);
    float gain = (float)(1 / ((window->high - window->low) * unit));
    size_t count = grid_count(&image->grid);
    for (size_t i = 0; i < count; i++) {
        float value = ((isnan(image->voxels[i]) ? outside : image->voxels[i]) - low) * gain;
        channel[i] = CLAMP(value, 0, 1);
    }
}

Tensor encode_image(const ModelInput *input, Modality modality, const Volume *image,
                    const Volume *mask)
{
    const int *size = image->grid.size;
    size_t count = grid_count(&image->grid);
    int channels = input->window_count + input->coverage_channel + input->mask_channel;
    Tensor tensor = {{1, channels, size[2], size[1], size[0]}, g_new0(float, count *channels)};
    double unit = 1;
    if (modality == MODALITY_MR)
        unit = fmax(statistics_bright(image->voxels, count), 1e-20);
    for (int i = 0; i < input->window_count; i++)
        if (input->windows[i].modality == modality)
            apply_window(&input->windows[i], image, unit, tensor.values + count * i);
    if (input->coverage_channel)
        for (size_t i = 0; i < count; i++)
            tensor.values[count * input->window_count + i] = isnan(image->voxels[i]) ? 0 : 1;
    if (input->mask_channel)
        memcpy(tensor.values + count * (channels - 1), mask->voxels, count * sizeof(float));
    return tensor;
}
