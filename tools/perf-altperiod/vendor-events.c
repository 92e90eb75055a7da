// SPDX-License-Identifier: GPL-2.0-only
#include "tools/perf-altperiod/vendor-events.h"

#include <ctype.h>
#include <errno.h>
#include <perfmon/pfmlib_perf_event.h>

int vendor_event__encode(const char *name, struct perf_event_attr *attr, struct error *err)
{
	struct perf_event_attr encoded = { .size = sizeof(encoded) };
	pfm_perf_encode_arg_t request = { .attr = &encoded, .size = sizeof(request) };
	int status = PFM_ERR_NOTFOUND;

	if (pfm_initialize() == PFM_SUCCESS)
		status = pfm_get_os_event_encoding(name, PFM_PLM0 | PFM_PLM3, PFM_OS_PERF_EVENT,
						   &request);
	if (status != PFM_SUCCESS) {
		error__set(err, "libpfm4 cannot encode '%s': %s.", name, pfm_strerror(status));
		err->code = status == PFM_ERR_NOTFOUND ? ENOENT : 0;
		return -1;
	}
	attr->type = encoded.type;
	attr->config = encoded.config;
	attr->config1 = encoded.config1;
	attr->config2 = encoded.config2;
	return 0;
}

struct visitor {
	void (*visit)(void *context, const char *name, const char *summary);
	void *context;
	struct arena *arena;
};

static void visit_name(const struct visitor *visitor, const char *event, const char *mask,
		       const char *summary)
{
	char *name = arena__printf(visitor->arena, "%s%s%s", event, *mask ? "." : "", mask);

	for (char *letter = name; *letter; letter++)
		*letter = (char)tolower((u8)*letter);
	visitor->visit(visitor->context, name, summary ? summary : "");
}

static void visit_event(const struct visitor *visitor, int index)
{
	pfm_event_info_t event = { .size = sizeof(event) };
	bool has_masks = false;

	if (pfm_get_event_info(index, PFM_OS_PERF_EVENT, &event) != PFM_SUCCESS)
		return;
	for (int i = 0; i < event.nattrs; i++) {
		pfm_event_attr_info_t mask = { .size = sizeof(mask) };

		if (pfm_get_event_attr_info(index, i, PFM_OS_PERF_EVENT, &mask) == PFM_SUCCESS &&
		    mask.type == PFM_ATTR_UMASK) {
			visit_name(visitor, event.name, mask.name, mask.desc);
			has_masks = true;
		}
	}
	if (!has_masks)
		visit_name(visitor, event.name, "", event.desc);
}

void vendor_event__for_each(void (*visit)(void *context, const char *name, const char *summary),
			    void *context, struct arena *arena)
{
	const struct visitor visitor = { visit, context, arena };

	if (pfm_initialize() != PFM_SUCCESS)
		return;
	for (pfm_pmu_t id = PFM_PMU_NONE; id < PFM_PMU_MAX; id++) {
		pfm_pmu_info_t pmu = { .size = sizeof(pmu) };

		if (pfm_get_pmu_info(id, &pmu) != PFM_SUCCESS || !pmu.is_present ||
		    pmu.type != PFM_PMU_TYPE_CORE)
			continue;
		for (int index = pmu.first_event; index >= 0; index = pfm_get_event_next(index))
			visit_event(&visitor, index);
	}
}
