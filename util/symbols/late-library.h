/* SPDX-License-Identifier: GPL-2.0-only */
/* For libraries that few runs need, and that would take longer to link than a small report runs. */
#pragma once

#include <dlfcn.h>

/* NULL if it is not installed. It stays loaded. */
static inline void *late_library__load(const char *name)
{
	return dlopen(name, RTLD_LAZY | RTLD_NODELETE);
}

/* One of its functions, with the type that its header declares. */
#define LATE(library, function) ((__typeof__(&(function)))dlsym(library, #function))
