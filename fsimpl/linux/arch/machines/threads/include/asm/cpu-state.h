#ifndef _ASM_SUNDEW_CPU_STATE_H
#define _ASM_SUNDEW_CPU_STATE_H

struct task_struct;

/* What a real processor has in registers. It fills a line, which Sundew then need not watch. */
struct cpu_state {
    struct task_struct *task;
    union {
        struct {
            int preempt_count;
            unsigned int masks_interrupts;
        };
        unsigned long is_atomic;
    };
} __attribute__((__aligned__(64)));

extern struct cpu_state cpu_state;

#endif
