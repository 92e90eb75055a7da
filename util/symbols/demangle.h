/* SPDX-License-Identifier: GPL-2.0-only */
/* C++ and Rust names as perf shows them: without parameters, and without Rust's hash. */
#pragma once

/* For the caller to free. NULL if the name is not mangled. */
char *demangle(const char *linkage_name);
