// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Prints the rate of the host's time-stamp counter, which the guests share. Their own attempt to
 * measure it fails under emulation, and the debug kernel then has only ticks for a clock.
 */
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

struct clock_sample {
	double ms;
	unsigned long long cycles;
};

static struct clock_sample sample_clocks(void)
{
	unsigned long long before;
	struct timespec time;

	/* Retry if the process was preempted between the two readings. */
	do {
		before = __rdtsc();
		clock_gettime(CLOCK_MONOTONIC, &time);
	} while (__rdtsc() - before > 20000);
	return (struct clock_sample){ time.tv_sec * 1e3 + time.tv_nsec / 1e6, before };
}

int main(void)
{
	struct clock_sample start = sample_clocks(), end;

	usleep(50000);
	end = sample_clocks();
	printf("%.0f\n", (end.cycles - start.cycles) / (end.ms - start.ms));
	return 0;
}
