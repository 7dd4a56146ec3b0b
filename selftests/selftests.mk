# SPDX-License-Identifier: GPL-2.0-or-later
# The two-guest selftests. See docs/testing.md.

PROGRAMS += build/bin/trs-io build/bin/trs-tls-client
PROGRAMS += build/bin/boot-counter.img
PROGRAMS += build/bin/trs-pr

build/bin/trs-io build/bin/trs-pr: build/bin/%: selftests/tools/%.c | build/bin
	$(CC) $(CFLAGS) $(WARNINGS) -static -s -pthread -o $@ $<

build/bin/trs-tls-client: selftests/tools/trs-tls-client.c transport/handshake.h \
		transport/tcp/pdu.h transport/command.h | build/bin mock-libraries
	$(CC) $(CFLAGS) $(SHIM_CFLAGS) -Wno-missing-field-initializers -s -o $@ $< -lssl -lcrypto

build/bin/boot-counter.img: selftests/tools/boot-counter.S | build/bin
	$(CC) -nostdlib -static -Wl,--oformat=binary,-Ttext=0x7c00,--build-id=none -o $@ $<

DEBUG_LAB := --kernel debug

# These imitate what Soft-RoCE's defaults hide of real adapters and networks.
VARIANT_siw := --rdma siw
VARIANT_narrow := --mtu 1500 --append \
	'trs_transport.max_send_sge=3 trs_transport.max_read_sge=1 trs_transport.send_queue_size=4'

# The test matrix: for each configuration, the arguments of selftests/in-lab.
MATRIX_6.12 := 6.12,mock,soak
MATRIX_6.1 := 6.1 --kernel 6.1
MATRIX_siw := variants,siw $(VARIANT_siw)
MATRIX_narrow := variants $(VARIANT_narrow)
MATRIX_debug := debug,allocations $(DEBUG_LAB)
MATRIX_debug-variants := variants $(DEBUG_LAB) $(VARIANT_siw) $(VARIANT_narrow)
MATRIX_peers := peers $(DEBUG_LAB) --rnbd
MATRIX_long := long
MATRIX_tcp := tcp --rdma none
MATRIX_debug-tcp := debug-tcp $(DEBUG_LAB) --rdma none

# The strict device under each profile. All DMA is bounced, the server's bulk transfers use MRs,
# and nothing may be mapped with interrupts disabled.
# The soak's first 15 faults are those of the links, the paths and the RDMA devices.
STRICT_PROFILES := mlx5 e810 x722 bnxt_re cxgb4
STRICT_PARAMETERS := swiotlb=force ib_core.force_mr=1 rdma_rxe.irqs_off_limit=0 SOAK_FAULTS=15
$(foreach profile,$(STRICT_PROFILES),$(eval MATRIX_strict-$(profile) := \
	strict $(DEBUG_LAB) --rdma strict:$(profile) --append '$(STRICT_PARAMETERS)'))

# "make test" runs the cases in selftests/quick/CONFIGURATION, and "make test-rest" all others.
SPLIT_SELFTESTS := $(addprefix selftests-,6.12 6.1 siw narrow tcp debug debug-tcp strict-x722)
WHOLE_SELFTESTS := $(addprefix selftests-,peers debug-variants long)
WHOLE_SELFTESTS += $(addprefix selftests-strict-,$(filter-out x722,$(STRICT_PROFILES)))
QUICK_SELFTESTS := $(SPLIT_SELFTESTS:=-quick)
REST_SELFTESTS := $(SPLIT_SELFTESTS:=-rest)

LINT_STAGES += lint-mutants
TEST_STAGES += $(filter-out selftests-debug% selftests-strict%,$(QUICK_SELFTESTS)) selftests-compat
DEBUG_STAGES += $(filter selftests-debug% selftests-strict%,$(QUICK_SELFTESTS))
LONG_STAGES += mutants $(REST_SELFTESTS) $(WHOLE_SELFTESTS)

.PHONY: $(SPLIT_SELFTESTS) $(WHOLE_SELFTESTS) $(QUICK_SELFTESTS) $(REST_SELFTESTS)
.PHONY: selftests-compat selftests-backports test-variants mutants lint-mutants

$(SPLIT_SELFTESTS) $(WHOLE_SELFTESTS): selftests-%:
	selftests/in-lab $(MATRIX_$*)

$(QUICK_SELFTESTS): selftests-%-quick:
	selftests/in-lab --only selftests/quick/$* $(MATRIX_$*)

$(REST_SELFTESTS): selftests-%-rest:
	selftests/in-lab --except selftests/quick/$* $(MATRIX_$*)

selftests-compat: ## Each end against the modules of an older commit
	selftests/build-old-modules
	selftests/in-lab compat

selftests-backports: ## The selftests on the newest kernel of trixie-backports, with its RNBD
	selftests/in-lab 6.12,siw --kernel backports --rnbd

test-variants: ## All of the debug kernel's selftests, over siw with the narrow limits
	selftests/in-lab debug $(DEBUG_LAB) $(VARIANT_siw) $(VARIANT_narrow)

mutants: ## Remove one protection at a time, and see that a selftest fails
	selftests/mutants/run

lint-mutants:
	selftests/mutants/run --check
