#ifndef _SUNDEW_PERCPU_COUNTER_H
#define _SUNDEW_PERCPU_COUNTER_H

#include_next <linux/percpu_counter.h>

/* For one CPU such a counter is a plain word, and its lock is gone. */
struct percpu_counter *races_allowed_on(struct percpu_counter *counters, unsigned int count);

#define percpu_counter_init(counter, amount, gfp)                                                  \
    percpu_counter_init(races_allowed_on(counter, 1), amount, gfp)
#define percpu_counter_init_many(counters, amount, gfp, count)                                     \
    percpu_counter_init_many(races_allowed_on(counters, count), amount, gfp, count)

#endif
