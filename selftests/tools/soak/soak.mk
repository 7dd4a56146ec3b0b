# SPDX-License-Identifier: GPL-2.0-or-later

PROGRAMS += build/bin/trs-soak
.PHONY: soak soak-mirror selftests-soak-mirror
.PHONY: selftests-soak selftests-soak-mixed selftests-allocations
LONG_STAGES += selftests-soak-mixed selftests-soak-mirror

LEGS ?= 2 3
TRANSPORT ?= rdma

SOAK_SEED = $(or $(SEED),$(shell shuf -i 1-99999 -n 1))
SOAK_LAB_rdma := --rdma rxe
SOAK_LAB_tcp := --rdma none
SOAK_LAB_mixed := --append SOAK_TRANSPORT=mixed
SOAK_LAB = $(or $(SOAK_LAB_$(TRANSPORT)),$(error TRANSPORT is "$(TRANSPORT)", expected rdma, tcp or mixed))

build/bin/trs-soak: selftests/tools/soak/checker.c | build/bin
	$(CC) $(CFLAGS) $(WARNINGS) -static -s -pthread -o $@ $<

soak: ## Check every write under FAULTS random faults (1000), from SEED, on TRANSPORT (rdma, tcp, mixed)
	lab/run --timeout 0 $(SOAK_LAB) env SOAK_FAULTS=$(or $(FAULTS),1000) \
		SOAK_SEED=$(SOAK_SEED) selftests/run soak

soak-mirror: ## The same for a mirror: FAULTS crashes, reboots and partitions (150) for each of LEGS (2 3)
	$(if $(filter mixed,$(TRANSPORT)),$(error TRANSPORT is "mixed", expected rdma or tcp))
	$(if $(filter-out 2 3,$(LEGS)),$(error LEGS is "$(LEGS)", expected 2, 3 or both))
	lab/run --timeout 0 --servers $(lastword $(sort $(LEGS))) --clients 2 $(SOAK_LAB) \
		env SOAK_FAULTS=$(or $(FAULTS),150) SOAK_SEED=$(SOAK_SEED) \
		selftests/run $(LEGS:%=soak-mirror:with_%_legs)

selftests-soak:
	selftests/in-lab soak

selftests-soak-mixed:
	selftests/in-lab soak $(SOAK_LAB_mixed)

selftests-soak-mirror:
	selftests/in-lab soak-mirror

selftests-allocations:
	selftests/in-lab allocations $(DEBUG_LAB)
