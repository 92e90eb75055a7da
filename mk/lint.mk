# SPDX-License-Identifier: GPL-2.0-only
# `make lint` checks, and `make format` lays out, the whole tree or the files in FILES=.

FILES ?= $(wildcard $(shell git ls-files --cached --others --exclude-standard))
LINT_C = $(filter %.c %.h,$(FILES))
LINT_PYTHON = $(filter %.py %.pyi,$(FILES))
LINT_TYPED = $(filter-out tests/%,$(LINT_PYTHON))
LINT_SHELL = $(filter %.sh %.bash .ci/run,$(FILES))
RUFF := $(or $(shell command -v ruff),build/ruff/bin/ruff)
NEEDS_RUFF := $(filter build/%,$(RUFF))
LINT_FLAGS = $(ALL_CPPFLAGS) -Ipackaging -std=gnu11 -Wall -Wextra

.PHONY: lint lint-sources format
lint: $(LIBPERF_TARGET) $(NEEDS_RUFF)
	@$(MAKE) $(PARALLEL) --keep-going lint-sources $(addprefix lint/,$(filter %.c,$(FILES)))

lint-sources:
	$(if $(LINT_C),@clang-format --dry-run --Werror $(LINT_C))
	$(if $(LINT_PYTHON),@$(RUFF) check --quiet $(LINT_PYTHON))
	$(if $(LINT_PYTHON),@$(RUFF) format --quiet --diff $(LINT_PYTHON))
	$(if $(LINT_TYPED),@$(PYTHON) -m mypy --no-error-summary $(LINT_TYPED))
	$(if $(LINT_SHELL),@shellcheck $(LINT_SHELL))

# clang-tidy reports clang's own warnings too. gcc finds some of its own only when it optimises.
lint/%.c: FORCE
	$(call say,LINT)gcc $(LINT_FLAGS) -Werror -O2 -S -o /dev/null $*.c
	@clang-tidy --quiet $*.c -- $(LINT_FLAGS) -fno-caret-diagnostics

format: $(NEEDS_RUFF)
	$(if $(LINT_C),@clang-format -i $(LINT_C))
	$(if $(LINT_PYTHON),@$(RUFF) check --quiet --fix-only $(LINT_PYTHON))
	$(if $(LINT_PYTHON),@$(RUFF) format --quiet $(LINT_PYTHON))

# Debian 12 has no ruff.
build/ruff/bin/ruff:
	@command -v micromamba >/dev/null || { echo 'Put ruff or micromamba on PATH.' >&2; exit 1; }
	micromamba create --quiet --yes --prefix $(abspath build/ruff) -c conda-forge 'ruff=0.16'
