/* Makes a network's convolutions faster on the CPU, without changing what they compute. */
#pragma once

#include <torch/csrc/jit/ir/ir.h>

/* In a frozen graph, keeps each kernel laid out as Winograd's method or oneDNN wants it, which
 * libtorch would redo at every run, and has a ReLU done by the convolution before it. Only if
 * `approximate` is Winograd's method used: its rounding reaches all of a tile, so a sum of zeros or
 * of whole numbers is not exact. */
void fuse_convolutions(torch::jit::Graph &graph, bool approximate);
