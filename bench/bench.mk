# SPDX-License-Identifier: GPL-2.0-or-later

.PHONY: bench

bench: ## Compare with NVMe-oF, RNBD and NBD in the lab; BENCH="..." passes arguments to bench/run
	@bash -c '. lab/common.sh; need_packages python3'
	@set -f; bench/run $(BENCH)
