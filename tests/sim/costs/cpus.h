/* SPDX-License-Identifier: GPL-2.0 */
/* SIM_CPUS threads that run the scheduler, and a count of what it does to their caches. */
#ifndef SIM_CPUS_H
#define SIM_CPUS_H

struct accesses {
	double all;
	double shared_writes;	/* to a line that another CPU has too */
	double lines_moved;	/* from another CPU, for a read or a write */
	double lockings;	/* of a stage */
};

/* Those under a stage's lock count in both. */
extern struct accesses accesses, locked_accesses;

/* From now on, each event fires on the thread of its CPU. */
void cpus_start(void);

#endif
