// SPDX-License-Identifier: GPL-2.0-only
/* The tutorial's program: three passes over an image, one of them needlessly slow. */
#include <stdio.h>

enum {
	SIDE = 2048,
	FRAMES = 20
};

static unsigned int image[SIDE][SIDE];

/* noinline keeps each pass a function of its own. */
__attribute__((noinline)) static void render(unsigned int seed)
{
	for (int y = 0; y < SIDE; y++) {
		for (int x = 0; x < SIDE; x++)
			image[y][x] = seed = seed * 1664525 + 1013904223;
	}
}

__attribute__((noinline)) static void darken(void)
{
	for (int i = 0; i < SIDE; i++) {
		for (int j = 0; j < SIDE; j++)
			image[j][i] /= 2;
	}
}

__attribute__((noinline)) static unsigned int checksum(unsigned int sum)
{
	for (int y = 0; y < SIDE; y++) {
		for (int x = 0; x < SIDE; x++)
			sum = (sum ^ image[y][x]) * 16777619;
	}
	return sum;
}

int main(void)
{
	unsigned int sum = 0;

	for (int frame = 0; frame < FRAMES; frame++) {
		render(frame);
		darken();
		sum = checksum(sum);
	}
	printf("%08x\n", sum);
	return 0;
}
