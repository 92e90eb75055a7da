/* SPDX-License-Identifier: GPL-2.0-only */
/* For libraries that are loaded on demand, because linking them would slow every command's start.
 */
#pragma once

#include <dlfcn.h>

/* A function of a library from dlopen, with the type that the library's header gives it. */
#define LIBRARY_FUNCTION(library, name) ((__typeof__(&(name)))dlsym(library, #name))
