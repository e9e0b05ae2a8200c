/* TorchScript networks. This shim is the only code that includes libtorch. */
#pragma once

#include "orbitd/base/error.h"

G_BEGIN_DECLS

/* The device number that means the CPU; CUDA devices count from 0. */
#define NETWORK_CPU (-1)

/* Values in the order [batch, channel, z, y, x]. */
typedef struct {
    int shape[5];
    float *values;
} Tensor;

typedef struct Network Network;

/* Sets what holds for the whole process. Call it once, before the first network is loaded. */
void network_configure(int threads);

int network_cuda_devices(void);

/* The bytes are not kept. A file that libtorch cannot read is ERROR_MODEL. With `bfloat16`, the
 * network runs in that format on a CPU that has instructions for it. */
Network *network_load(const char *bytes, size_t length, int device, bool bfloat16, GError **error);
void network_free(Network *network);

/* On success the caller frees output->values with g_free(). Any failure is ERROR_DEVICE. */
bool network_run(Network *network, const Tensor *input, Tensor *output, GError **error);

G_END_DECLS
