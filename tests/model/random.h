/* SPDX-License-Identifier: GPL-2.0-only */
/* A seeded stream of random numbers (SplitMix64) and the distributions the model draws from. */
#ifndef MODEL_RANDOM_H
#define MODEL_RANDOM_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

struct random {
	uint64_t state;
};

static inline uint64_t random__bits(struct random *random)
{
	uint64_t bits = random->state += 0x9e3779b97f4a7c15;

	bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
	bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
	return bits ^ (bits >> 31);
}

/* Strictly between 0 and 1. */
static inline double random__uniform(struct random *random)
{
	return ((double)(int64_t)(random__bits(random) >> 12) + 0.5) * 0x1p-52;
}

static inline int64_t random__below(struct random *random, int64_t limit)
{
	return (int64_t)(random__uniform(random) * (double)limit);
}

static inline bool random__chance(struct random *random, double probability)
{
	return probability > 0 && random__uniform(random) < probability;
}

/* One of the two whole numbers around @mean, with that mean. */
static inline int64_t random__round(struct random *random, double mean)
{
	return (int64_t)(mean + random__uniform(random));
}

/* Mean 1. */
static inline double random__exponential(struct random *random)
{
	return -log(random__uniform(random));
}

/* Mean 1; the variance is infinite for 1 < @index <= 2. */
static inline double random__pareto(struct random *random, double index)
{
	return (index - 1) / index * pow(random__uniform(random), -1 / index);
}

/* Mean 1 and a standard deviation of @spread (at most 1), skewed upwards like a latency. */
static inline double random__factor(struct random *random, double spread)
{
	return spread > 0 ? 1 + spread * (random__exponential(random) - 1) : 1;
}

#endif
