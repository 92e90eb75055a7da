# SPDX-License-Identifier: GPL-2.0-only
# `make bench` runs every topic of bench/, or those in ONLY=.

.PHONY: bench
bench:
	@packages/install.sh build bench
	@echo 'Building the programs'
	@$(MAKE) $(PARALLEL) --silent all workloads $(MODEL) $(TEST_HELPERS) $(BENCH_HELPERS)
	@$(PYTHON) -m bench.run $(ONLY)
