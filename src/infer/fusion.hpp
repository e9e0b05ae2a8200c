/* Makes a network's convolutions faster on the CPU, without changing what they compute. */
#pragma once

#include <torch/csrc/jit/ir/ir.h>

/* In a frozen graph, keeps each kernel laid out as Winograd's method or oneDNN wants it, which
 * libtorch would redo at every run, and has a ReLU done by the convolution before it. */
void fuse_convolutions(torch::jit::Graph &graph);
