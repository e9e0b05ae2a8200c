/* Order statistics. */
#pragma once

#include <stddef.h>

/* The value below which `share` of the values lie, leaving NANs out. NAN if there are no others. */
double statistics_quantile(const float *values, size_t count, double share);

/* Of the bright tissue in an MR image, which stands in for the unit that MR lacks. */
double statistics_bright(const float *values, size_t count);
