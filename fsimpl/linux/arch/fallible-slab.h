/* For mm/slub.c alone: it asks the machine where it would ask CONFIG_FAILSLAB. That option changes
 * struct task_struct and needs DEBUG_KERNEL, and it chooses by chance. */
#include <linux/slab.h>

#include <linux/fault-inject.h>

bool machine_fails_allocation(gfp_t flags);
#define should_failslab(cache, flags) machine_fails_allocation(flags)
