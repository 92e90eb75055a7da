# SPDX-License-Identifier: GPL-2.0-only
# `make demo` profiles the bundled workloads. Its recordings stay in build/demo.

.PHONY: demo
demo:
	@packages/install.sh build demo
	@echo 'Building build/perf-fnmetric'
	@$(MAKE) $(PARALLEL) --silent all
	@$(PYTHON) scripts/demo.py
