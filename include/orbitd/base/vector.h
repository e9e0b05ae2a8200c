/* Wider vectors than the build's baseline, where the processor has them. */
#pragma once

/* Marks a function whose loops the compiler can vectorise. AVX2 brings no fused multiply-add, so
 * every processor computes the same numbers. */
#ifdef __x86_64__
#define VECTORISED __attribute__((target_clones("avx2", "default")))
#else
#define VECTORISED
#endif
