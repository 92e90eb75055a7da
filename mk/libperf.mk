# SPDX-License-Identifier: GPL-2.0-only
# libperf, built once into build/libperf from the kernel tree that LIBPERF_SRC names.

LIBPERF_DIR := build/libperf
LIBPERF_TARGET := $(LIBPERF_DIR)/libperf.a
LIBPERF_CPPFLAGS := -isystem $(LIBPERF_DIR)/include
LIBPERF_LIBS := $(LIBPERF_TARGET)

$(LIBPERF_TARGET):
	mkdir -p $(LIBPERF_DIR)/include
	env -u MAKEFLAGS make -s -C $(LIBPERF_SRC)/tools/lib/perf OUTPUT=$(abspath $(LIBPERF_DIR))/ $(abspath $@)
	cp -r $(LIBPERF_SRC)/tools/lib/perf/include/perf $(LIBPERF_DIR)/include/
