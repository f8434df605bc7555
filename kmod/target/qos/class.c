// SPDX-License-Identifier: GPL-2.0
/* Creates and frees classes, and validates their settings. */
#include <linux/ktime.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "class.h"
#include "index.h"

struct nqos_class *nqos_class_new(const char *name)
{
	struct nqos_class *class = kzalloc(sizeof(*class), GFP_KERNEL);

	if (!class)
		return NULL;
	class->stats = alloc_percpu(struct nqos_stats);
	if (!class->stats) {
		kfree(class);
		return NULL;
	}

	for (int i = 0; i < NQOS_SETTINGS; i++)
		class->setting[i] = nqos_setting_range(i)->initial;
	strscpy(class->name, name, sizeof(class->name));
	class->dscp = -1;
	class->users = 1;
	return class;
}

void nqos_class_put(struct nqos_class *class)
{
	lockdep_assert_held(&nqos_lock);
	if (--class->users)
		return;
	free_percpu(class->stats);
	kfree(class);
}

int nqos_class_set(struct nqos_class *class, enum nqos_setting setting, u64 value)
{
	const struct nqos_range *range = nqos_setting_range(setting);

	lockdep_assert_held(&nqos_lock);
	if (value < range->min || value > (range->max ?: U64_MAX))
		return -ERANGE;
	if (value == class->setting[setting])
		return 0;

	WRITE_ONCE(class->setting[setting], value);
	if (setting < NQOS_CEILINGS)
		/* Pairs with nqos_ceiling_release(), which then clears the old rate's debt. */
		smp_store_release(&class->ceiling_set_at[setting], ktime_get_ns());
	if (setting == NQOS_PER || setting == NQOS_IONICE)
		nqos_config_changed();
	return 0;
}

void nqos_class_stats(const struct nqos_class *class, struct nqos_stats *sum)
{
	int cpu;

	memset(sum, 0, sizeof(*sum));
	for_each_possible_cpu(cpu)
		nqos_stats_add(sum, per_cpu_ptr(class->stats, cpu));
	nqos_stats_finish(sum);
}
