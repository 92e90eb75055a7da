# SPDX-License-Identifier: GPL-2.0-only
# `make` builds build/perf-fnmetric. The other goals live in mk/, a file per topic.

VERSION := 0.1.0
BUILD ?= build
PYTHON ?= /usr/bin/python3
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g

LIBRARIES := libelf libdw libzstd liblzma json-c capstone slang libtraceevent
ALL_CPPFLAGS = -I. -D_GNU_SOURCE -DFNMETRIC_VERSION='"$(VERSION)"' $(LIBRARY_CPPFLAGS) \
	$(LIBPERF_CPPFLAGS) $(CPPFLAGS)
ALL_CFLAGS = -std=gnu11 -Wall -Wextra -pthread $(VARIANT_CFLAGS) $(CFLAGS)
LIBRARY_CPPFLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --silence-errors --cflags $(LIBRARIES)))
ALL_LDLIBS = $(LIBPERF_LIBS) -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(LIBRARIES)) -lpfm \
	-liberty -lm $(LDLIBS)

LIBRARY_SOURCES := $(wildcard tools/perf-altperiod/*.c util/*/*.c)
COMMAND_SOURCES := builtin-fnmetric.c $(wildcard cmd/*.c)
LIBRARY_OBJECTS := $(LIBRARY_SOURCES:%.c=$(BUILD)/%.o)
COMMAND_OBJECTS := $(COMMAND_SOURCES:%.c=$(BUILD)/%.o)
LIBRARY := $(BUILD)/libfnmetric.a

# V=1 shows whole commands.
say = $(if $(V),,@printf '  %-6s%s\n' $(1) $@;)
link = $(call say,LINK)mkdir -p $(@D) && $(CC) $(ALL_CFLAGS) $(LDFLAGS) -o $@ $^ $(1) $(ALL_LDLIBS)
archive = $(call say,AR)mkdir -p $(@D) && $(RM) $@ && $(AR) rcs $@ $^

MAKEFLAGS += --no-builtin-rules --no-print-directory
.DELETE_ON_ERROR:
.PHONY: all clean
all: $(BUILD)/perf-fnmetric

include mk/libperf.mk mk/programs.mk
include $(filter-out $(MAKEFILE_LIST),$(sort $(wildcard mk/*.mk)))

$(BUILD)/perf-fnmetric: $(COMMAND_OBJECTS) $(LIBRARY)
	$(call link)

$(LIBRARY): $(LIBRARY_OBJECTS)
	$(archive)

$(BUILD)/%.o: %.c | $(LIBPERF_TARGET)
	@mkdir -p $(@D)
	$(call say,CC)$(CC) $(ALL_CPPFLAGS) $(ALL_CFLAGS) -MMD -MP -c -o $@ $<

clean:
	$(RM) -r $(BUILD)

-include $(LIBRARY_OBJECTS:.o=.d) $(COMMAND_OBJECTS:.o=.d)
