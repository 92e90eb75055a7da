// SPDX-License-Identifier: GPL-2.0-only
/*
 * usage: fault_rates ROUNDS [FUNCTION]
 *
 * Three functions that take turns, or one alone, with unlike numbers of page faults per cycle.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
	SPINS_PER_TURN = 20000,
	PAGES = 64
};

static char *pages;
static size_t page_size;

static inline __attribute__((always_inline)) void spin_and_fault(size_t spins, size_t per_fault)
{
	for (size_t page = 0; page < spins / per_fault; page++) {
		*(volatile char *)&pages[page * page_size] = 1;
		for (size_t spin = 0; spin < per_fault; spin++)
			__asm__ volatile("");
	}
}

static __attribute__((noinline)) void faults_never(size_t spins)
{
	while (spins--)
		__asm__ volatile("");
}

static __attribute__((noinline)) void faults_seldom(size_t spins)
{
	spin_and_fault(spins, 1500);
}

static __attribute__((noinline)) void faults_often(size_t spins)
{
	spin_and_fault(spins, 500);
}

static const struct {
	const char *name;
	void (*run)(size_t spins);
} functions[] = {
	{ "faults_never", faults_never },
	{ "faults_seldom", faults_seldom },
	{ "faults_often", faults_often },
};

int main(int argc, char **argv)
{
	long rounds = argc > 1 ? strtol(argv[1], NULL, 10) : 1000;
	int chosen = -1;
	unsigned int seed = 1;

	page_size = sysconf(_SC_PAGESIZE);
	pages = mmap(NULL, PAGES * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
		     -1, 0);
	if (pages == MAP_FAILED)
		return 1;
	for (int i = 0; argc > 2 && i < 3; i++) {
		if (!strcmp(argv[2], functions[i].name))
			chosen = i;
	}
	for (long turn = 0; turn < 3 * rounds; turn++) {
		size_t spins = SPINS_PER_TURN / 2 + rand_r(&seed) % SPINS_PER_TURN;

		functions[chosen < 0 ? turn % 3 : chosen].run(spins);
		madvise(pages, PAGES * page_size, MADV_DONTNEED);
	}
	return 0;
}
