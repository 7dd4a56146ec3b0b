# SPDX-License-Identifier: GPL-2.0-or-later

# How user space compiles the driver's pure files.
SHIM_CFLAGS := $(C_STANDARD) -D_GNU_SOURCE -I. -Iselftests/unit/shim $(WARNINGS) \
	-Wno-unused-parameter -Wno-missing-field-initializers
PURE_SOURCES := $(sort $(shell grep -rl --include='*.c' 'Pure: also compiled in user space' \
	blkdev multipath sysfs transport))

CLANG := clang-22
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all
SUITES := selftests/unit/unit.c $(wildcard selftests/unit/decoders/*.c selftests/unit/decisions/*.c)
UNIT_OBJECTS := $(patsubst %.c,build/unit/%.o,$(PURE_SOURCES) $(SUITES))
FUZZ_OPTIONS ?= -seed=1 -runs=100000

TEST_STAGES += test-unit test-fuzz
.PHONY: test-unit test-fuzz unit-packages

test-unit: build/unit/unit ## Run the unit and property tests, with SEED if it is set
	$< $(SEED)

test-fuzz: build/unit/fuzz ## Fuzz the decoders; FUZZ_OPTIONS=-max_total_time=600 goes on longer
	selftests/unit/run-fuzzers $< $(FUZZ_OPTIONS)

unit-packages:
	@bash -c '. lab/common.sh; need_packages $(CLANG) libclang-rt-22-dev zlib1g-dev'

# Only the driver's files report coverage to libFuzzer.
$(PURE_SOURCES:%.c=build/unit/%.o): COVERAGE := -fsanitize=fuzzer-no-link
build/unit/%.o: %.c | unit-packages
	@mkdir -p $(@D)
	@$(CLANG) -O1 -g $(SHIM_CFLAGS) $(SANITIZE) $(COVERAGE) -MMD -MP -c -o $@ $<

-include $(UNIT_OBJECTS:.o=.d) $(wildcard build/unit/selftests/unit/*.d)

build/unit/unit: $(UNIT_OBJECTS) build/unit/selftests/unit/main.o
	@$(CLANG) $(SANITIZE) -o $@ $^ -lz

build/unit/fuzz: $(UNIT_OBJECTS) build/unit/selftests/unit/fuzz.o
	@$(CLANG) $(SANITIZE) -fsanitize=fuzzer -o $@ $^ -lz
