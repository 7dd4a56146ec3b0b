# SPDX-License-Identifier: GPL-2.0-or-later
# "make lint" and "make test". Stages start in the order of their lists, two at a time.
# The debug kernel builds in the background, so the stages that need it come last.

LINT_STAGES += lint-checkpatch lint-shellcheck lint-mypy lint-sparse-6.1 lint-sparse-6.12
LINT_STAGES += lint-call-graph
TEST_STAGES += test-lab demo
LONG_STAGES += test-lab-guests
CI_STAGES = $(LINT_STAGES) $(TEST_STAGES) $(DEBUG_STAGES)

# The programs are built first, so that no two stages write the same object file.
run_stages = $(MAKE) -skj"$$(nproc)" programs; lab/run-stages --background debug-kernel $1

.PHONY: lint test test-rest test-all debug-kernel test-lab test-lab-guests

lint: ## checkpatch, shellcheck, mypy, the call graph, and sparse with W=1 on both kernels
	@lab/run-stages $(LINT_STAGES)

test: ## Lint, unit tests, and a subset of the selftests on 6.1, 6.12 and the debug kernel
	@$(call run_stages,$(CI_STAGES))

test-rest: ## The mutants, and the selftests that "make test" omits
	@$(call run_stages,$(LONG_STAGES))

test-all: ## Both of these, with one total
	@$(call run_stages,$(CI_STAGES) $(LONG_STAGES))

debug-kernel:
	lab/kernel debug >/dev/null
	nice -n 19 lab/build-modules debug >/dev/null
	nice -n 19 lab/strict/build debug >/dev/null

lint-call-graph:
	lab/check-call-graph

lint-sparse-%:
	lab/lint sparse $*

lint-%:
	lab/lint $*

test-lab:
	lab/run lab/check

test-lab-guests:
	lab/run --servers 2 --clients 2 lab/check
