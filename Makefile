# SPDX-License-Identifier: GPL-2.0-or-later
# The kernel's build reads Kbuild, not this file. "make help" lists the targets.
#
# A directory is added with one include line below. Its .mk file may add to:
#   PROGRAMS     files in build/bin, which the lab builds and puts on the guests' PATH
#   LINT_STAGES  targets for "make lint" and "make test"
#   TEST_STAGES  targets for "make test", which print TAP
#   DEBUG_STAGES the same, if they need the debug kernel
#   LONG_STAGES  targets for "make test-rest" and "make test-all"

KDIR ?= /lib/modules/$(shell uname -r)/build

# The compiler settings of all user-space C. Only recipes expand CFLAGS, and with it the version
# check, so "make modules" works with any compiler that the kernel accepts.
C_STANDARD := -std=gnu23
WARNINGS := -Wall -Wextra -Werror
CFLAGS ?= -O2 -g
override CFLAGS += $(C_STANDARD) $(check_compiler)
unexport CFLAGS

compiler_version = $(firstword $(subst ., ,$(shell $(CC) -dumpversion)) 0)
min_compiler_version = $(if $(findstring clang,$(shell $(CC) --version)),22,16)
check_compiler = $(if $(shell [ $(compiler_version) -ge $(min_compiler_version) ] || echo old), \
	$(error CC=$(CC) has version $(compiler_version), but the user-space programs are C23 and \
	require GCC 16 or Clang 22; set CC to such a compiler))

.DELETE_ON_ERROR:
.PHONY: modules programs compile_commands.json clean help

modules: ## Build the modules for the running kernel, or for KDIR
	$(MAKE) -C $(KDIR) M=$(CURDIR) modules

include lab/lab.mk
include selftests/model/model.mk
include selftests/unit/unit.mk
include selftests/tools/mock/mock.mk
include selftests/tools/soak/soak.mk
include selftests/selftests.mk
include lab/test.mk
include bench/bench.mk
include cli/cli.mk
include packaging/packaging.mk

programs: $(PROGRAMS) ## Build the user-space programs into build/bin

build/bin:
	mkdir -p $@

# Only what is compiled gets an entry, so this starts from a clean tree.
compile_commands.json: ## Build everything under bear, for clangd; the modules use the lab's 6.12
	bash -c '. lab/common.sh; need_packages bear'
	kernel=$$(lab/kernel 6.12) && $(MAKE) clean KDIR=$$kernel/build && \
		bear -- $(MAKE) modules programs KDIR=$$kernel/build

clean: ## Remove what was built here; the lab's cache stays
	rm -rf build
	[ ! -d $(KDIR) ] || $(MAKE) -C $(KDIR) M=$(CURDIR) clean

help: ## List the targets
	@sed -n 's/^\([a-z0-9._-]*\):.* ## /\1\t/p' $(MAKEFILE_LIST) | expand -t 24
