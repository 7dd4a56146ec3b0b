// SPDX-License-Identifier: GPL-2.0-or-later
/* unit [SEED]: runs every test in a process of its own, and prints TAP. */
#include <sys/wait.h>
#include <unistd.h>

#include "unit.h"

#define ROUNDS	3000

static const struct suite *suite;
static u8 input[SAMPLE_MAX];
static unsigned int seed = 1, nr_tests;

static bool check_input(size_t len)
{
	void *copy = copy_exactly(input, len);
	bool accepted = suite->check_input(copy, len);

	free(copy);
	return accepted;
}

static void test_valid_inputs(void)
{
	for (int round = 0; round < ROUNDS; round++)
		assert(check_input(suite->generate_sample(input)));
}

/* A message keeps its structure at its end, so half of the corruption goes there. */
static void corrupt_byte(size_t len)
{
	size_t range = random_below(2) && len > 64 ? 64 : len;

	input[len - 1 - random_below(range)] = random_below(2) ? random() : -random_below(2);
}

static void test_corrupt_inputs(void)
{
	int rejected_count = 0;

	for (int round = 0; round < ROUNDS; round++) {
		size_t len = suite->generate_sample(input);

		for (int n = random_below(4); n >= 0; n--)
			corrupt_byte(len);
		rejected_count += !check_input(random_below(8) ? len : random_below(len));
	}
	assert(rejected_count > ROUNDS / 20);
}

static bool run_test(const struct test *test)
{
	int status = -1;

	fflush(stdout);
	if (!fork()) {
		srandom(seed);
		test->run();
		exit(0);
	}
	wait(&status);
	printf("%sok %u %s: %s\n", status ? "not " : "", ++nr_tests, suite->name, test->name);
	return !status;
}

int main(int argc, char **argv)
{
	bool ok = true;

	if (argc > 1 && kstrtouint(argv[1], 10, &seed)) {
		fprintf(stderr, "usage: unit [SEED]\n");
		return 2;
	}
	printf("TAP version 13\n# seed %u\n", seed);
	for (suite = suites; suite; suite = suite->next) {
		for (const struct test *test = suite->tests; test->name; test++)
			ok &= run_test(test);
		if (!suite->check_input)
			continue;
		ok &= run_test(&(struct test){ "valid input is accepted", test_valid_inputs });
		ok &= run_test(&(struct test){ "corrupt input is handled", test_corrupt_inputs });
	}
	printf("1..%u\n", nr_tests);
	return !ok;
}
