/* SPDX-License-Identifier: GPL-2.0-or-later */
/*
 * One suite for each decoder or decision. main.c runs them as TAP, and fuzz.c runs
 * the decoders under libFuzzer.
 */
#ifndef UNIT_H
#define UNIT_H

#include <linux/kernel.h>
#include <linux/string.h>

#define SAMPLE_MAX	(128 * 1024)

struct test {
	const char *name;
	void (*run)(void);
};

struct suite {
	const char *name;
	const struct test *tests;	/* ends with an empty one */
	/* Both are NULL unless the suite tests a decoder. */
	/* Writes a random valid input of at most SAMPLE_MAX bytes, and returns its length. */
	size_t (*generate_sample)(void *input);
	/* Decodes any bytes, asserts what must hold, and says whether they were accepted. */
	bool (*check_input)(const void *input, size_t len);
	struct suite *next;
};

extern struct suite *suites;

void register_suite(struct suite *suite);

/* Takes the members of struct suite. Once in each file. */
#define REGISTER_SUITE(...) \
	static struct suite this_suite; \
	[[gnu::constructor]] static void register_this_suite(void) \
	{ \
		register_suite(&this_suite); \
	} \
	static struct suite this_suite = { __VA_ARGS__ }

/* Both follow srandom(). */
u32 random_below(u32 limit);
void random_bytes(void *bytes, size_t len);

/* A copy with no slack behind it, so that ASan sees any read past the end. */
void *copy_exactly(const void *input, size_t len);

bool is_sanitized(const char *text, size_t size);

bool error_contains(const char *error_message, const char *text);

#endif
