/* SPDX-License-Identifier: GPL-2.0-only */
/* The sampler as an installed library. Build with `pkg-config --cflags --libs perf-altperiod`. */
#pragma once

#include "tools/perf-altperiod/sampler.h"
