// SPDX-License-Identifier: GPL-2.0-only
/* Alone in a file, as libiberty's header declares allocators with the same names as ours. */
#include "util/symbols/demangle.h"

#include <libiberty/demangle.h>

char *demangle(const char *linkage_name)
{
	/* Rust's older names are valid C++ names too, so Rust goes first. */
	return rust_demangle(linkage_name, DMGL_NO_OPTS)
		       ?: cplus_demangle_v3(linkage_name, DMGL_NO_OPTS);
}
