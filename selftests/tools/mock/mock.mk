# SPDX-License-Identifier: GPL-2.0-or-later

MOCK_LIBRARIES := librdmacm libibverbs libcrypto zlib
MOCK_SOURCES := $(wildcard selftests/tools/mock/*.c) transport/command.c transport/handshake.c \
	transport/native/wire.c transport/tcp/pdu.c transport/rdma/rtrs/wire.c transport/rdma/rtrs/rnbd.c
MOCK_OBJECTS := $(MOCK_SOURCES:%.c=build/mock/%.o)

PROGRAMS += build/bin/trs-mock
.PHONY: mock-libraries selftests-mock

mock-libraries:
	@pkg-config --exists $(MOCK_LIBRARIES) 2>/dev/null || bash -c '. lab/common.sh; \
		need_packages pkg-config librdmacm-dev libibverbs-dev libssl-dev zlib1g-dev'

build/mock/%.o: %.c | mock-libraries
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SHIM_CFLAGS) -Wno-missing-field-initializers -MMD -MP -c -o $@ $<

-include $(MOCK_OBJECTS:.o=.d)

build/bin/trs-mock: $(MOCK_OBJECTS) | build/bin
	$(CC) $(CFLAGS) -s -o $@ $^ $(shell pkg-config --libs $(MOCK_LIBRARIES))

selftests-mock:
	selftests/in-lab mock
