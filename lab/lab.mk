# SPDX-License-Identifier: GPL-2.0-or-later

LAB_PROGRAMS := $(addprefix build/bin/,lab-agent lab-switch on_guest on_server tsc-khz)
PROGRAMS += $(LAB_PROGRAMS)

build/bin/lab-agent: lab/remote/agent.c lab/remote/frame.h
build/bin/lab-switch: lab/switch.c
build/bin/on_guest build/bin/on_server: lab/remote/call.c lab/remote/frame.h
build/bin/tsc-khz: lab/tsc-khz.c

# Static, because loading libraries is most of a short process's cost under emulation.
$(LAB_PROGRAMS): | build/bin
	$(CC) $(CFLAGS) $(WARNINGS) -static -s -pthread -o $@ $(filter %.c,$^)

.PHONY: demo

demo: ## Export and map a disk in two guests, cut a link, and fall back from RDMA to TCP
	@lab/run lab/demo
