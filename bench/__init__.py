# SPDX-License-Identifier: GPL-2.0-only
"""The benchmarks. `make bench` runs them."""
