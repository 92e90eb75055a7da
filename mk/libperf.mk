# SPDX-License-Identifier: GPL-2.0-only
# libperf: from the kernel tree that LIBPERF_SRC names, else from pkg-config, else from the
# distribution's linux-source package. It is built once for each architecture.

ifeq ($(LIBPERF_SRC)$(shell $(PKG_CONFIG) --exists libperf 2>/dev/null && echo found),found)

LIBPERF_CPPFLAGS := $(shell $(PKG_CONFIG) --cflags libperf)
LIBPERF_LIBS := $(shell $(PKG_CONFIG) --libs libperf)

else

LIBPERF_TREE := $(or $(LIBPERF_SRC),$(DOWNLOADS)/linux)
LIBPERF_DIR := build/libperf/$(MACHINE)
LIBPERF_TARGET := $(LIBPERF_DIR)/libperf.a
LIBPERF_CPPFLAGS := -isystem $(LIBPERF_DIR)/include
LIBPERF_LIBS := $(LIBPERF_TARGET) $(LIBPERF_DIR)/libapi.a
LIBPERF_OBJECTS := $(LIBPERF_DIR)/libperf-in.o $(LIBPERF_DIR)/libapi-in.o

# The kernel's makefiles read many of the variables that ours set, so they get none of them.
libperf_make = env -i PATH="$$PATH" make --silent -C $(LIBPERF_TREE)/tools/lib/$(1) \
	OUTPUT=$(abspath $(LIBPERF_DIR))/ ARCH=$(MACHINE) CC='$(CC)' AR='$(AR)' \
	LD="$$($(CC) -print-prog-name=ld)" EXTRA_CFLAGS='-O2 -Wno-error' \
	$(abspath $(LIBPERF_DIR))/lib$(1).a

$(LIBPERF_TARGET): | $(if $(LIBPERF_SRC)$(wildcard $(LIBPERF_TARGET)),,$(LIBPERF_TREE))
	@test -d $(LIBPERF_TREE)/tools/lib/perf || \
		{ echo '$(LIBPERF_TREE) is not a kernel tree: it has no tools/lib/perf.' >&2; exit 1; }
	$(call say,MAKE)mkdir -p $(LIBPERF_DIR)/include
	@cp -r $(LIBPERF_TREE)/tools/lib/perf/include/perf $(LIBPERF_DIR)/include/
	@$(call libperf_make,api)
	@$(call libperf_make,perf)

endif

$(DOWNLOADS)/linux: | libraries-present
	@packages/fetch.sh libperf $@
