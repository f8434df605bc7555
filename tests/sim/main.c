// SPDX-License-Identifier: GPL-2.0
/*
 * Runs the cases, and prints the worst value of each figure with its seed.
 * Usage: simulator ROUNDS [PART-OF-A-NAME [SEED]]
 */
#include "case.h"

#define MAX_FIGURES 4

static struct figure {
	const char *name;
	double least, most, tolerated;
	double lowest, highest, sum;
	uint64_t lowest_seed, highest_seed;
	unsigned int count, misses;
} figures[MAX_FIGURES];

static uint64_t seed;

void expect_mostly(const char *name, double value, double least, double most, double tolerated)
{
	struct figure *figure = figures;

	while (figure->name && strcmp(figure->name, name) != 0)
		assert(++figure < figures + MAX_FIGURES);
	if (!figure->name)
		*figure = (struct figure) { name, least, most, tolerated, INFINITY, -INFINITY };

	if (value < figure->lowest) {
		figure->lowest = value;
		figure->lowest_seed = seed;
	}
	if (value > figure->highest) {
		figure->highest = value;
		figure->highest_seed = seed;
	}
	figure->sum += value;
	figure->count++;
	figure->misses += !(value >= least && value <= most);
}

/* Returns whether every figure met its target as often as it has to. */
static bool run_case(const struct sim_case *which, uint64_t first_seed, uint64_t seeds)
{
	unsigned int misses = 0;

	memset(figures, 0, sizeof(figures));
	for (seed = first_seed; seed < first_seed + seeds; seed++) {
		struct dice dice = { seed * 0x10001 };
		struct setup setup = { .seed = seed, .round_trip = dice_log_uniform(&dice, 20 * US, 2 * MS) };

		which->run(&setup, &dice);
	}

	for (const struct figure *figure = figures; figure < figures + MAX_FIGURES && figure->name; figure++) {
		printf("    %s: %.1f (seed %lu) to %.1f (seed %lu), mean %.1f; %u outside %g to %g\n", figure->name,
		       figure->lowest, figure->lowest_seed, figure->highest, figure->highest_seed,
		       figure->sum / figure->count, figure->misses, figure->least, figure->most);
		misses += figure->misses > figure->count * figure->tolerated / 100;
	}
	misses += !figures->name;
	printf("%s - %s (%lu set-ups)\n", misses ? "not ok" : "ok", which->name, seeds);
	return !misses;
}

int main(int argc, char **argv)
{
	const struct sim_case *lists[] = { share_cases, limit_cases };
	uint64_t rounds = argc > 1 ? strtoull(argv[1], NULL, 10) : 0, total = 0;
	bool met = true;

	if (!rounds || argc > 4) {
		fprintf(stderr, "usage: %s ROUNDS [PART-OF-A-NAME [SEED]]\n", argv[0]);
		return 2;
	}
	for (int list = 0; list < ARRAY_SIZE(lists); list++) {
		for (const struct sim_case *which = lists[list]; which->name; which++) {
			uint64_t seeds = argc > 3 ? 1 : rounds * which->seeds;

			if (argc > 2 && !strstr(which->name, argv[2]))
				continue;
			met &= run_case(which, argc > 3 ? strtoull(argv[3], NULL, 10) : 1, seeds);
			total += seeds;
		}
	}
	printf("%lu set-ups\n", total);
	return !met || !total;
}
