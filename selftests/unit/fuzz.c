// SPDX-License-Identifier: GPL-2.0-or-later
/* libFuzzer's entry points. $FUZZ_TARGET names the suite. */
#include "unit.h"

static const struct suite *suite;

size_t mutate_bytes(u8 *input, size_t len, size_t max_len) __asm__("LLVMFuzzerMutate");
size_t mutate_input(u8 *input, size_t len, size_t max_len, u32 seed)
	__asm__("LLVMFuzzerCustomMutator");
int choose_suite(int *argc, char ***argv) __asm__("LLVMFuzzerInitialize");
int try_input(const u8 *input, size_t len) __asm__("LLVMFuzzerTestOneInput");

int choose_suite(int *argc, char ***argv)
{
	const char *name = getenv("FUZZ_TARGET") ?: "";

	for (suite = suites; suite; suite = suite->next) {
		if (suite->check_input && !strcmp(suite->name, name))
			return 0;
	}
	/* run-fuzzers takes its list from here. */
	for (suite = suites; suite; suite = suite->next) {
		if (suite->check_input)
			puts(suite->name);
	}
	fprintf(stderr, "Set FUZZ_TARGET to one of these.\n");
	exit(2);
}

/* New valid samples replace a stored corpus. */
size_t mutate_input(u8 *input, size_t len, size_t max_len, u32 seed)
{
	static u8 sample[SAMPLE_MAX];

	if (seed % 64)
		return mutate_bytes(input, len, max_len);
	srandom(seed);
	len = suite->generate_sample(sample);
	len = len < max_len ? len : max_len;
	memcpy(input, sample, len);
	return len;
}

int try_input(const u8 *input, size_t len)
{
	static u8 sample[SAMPLE_MAX];

	/* libFuzzer starts with a single byte, and gives up if that reaches no decoder. */
	if (len == 1) {
		srandom(1);
		suite->check_input(sample, suite->generate_sample(sample));
	}
	suite->check_input(input, len);
	return 0;
}
