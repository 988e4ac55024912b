#ifndef _ASM_SUNDEW_THREAD_INFO_H
#define _ASM_SUNDEW_THREAD_INFO_H

#include <asm/page.h>

/* The kernel allocates these stacks, but tasks run on Sundew's. */
#define THREAD_SIZE_ORDER 0
#define THREAD_SIZE PAGE_SIZE

#ifndef __ASSEMBLY__
struct thread_info {
    unsigned long flags;
    int preempt_count;
};

#define INIT_THREAD_INFO(task)                                                                     \
    {                                                                                              \
        .preempt_count = INIT_PREEMPT_COUNT                                                        \
    }
#endif

#define TIF_SYSCALL_TRACE 0
#define TIF_NOTIFY_RESUME 1
#define TIF_SIGPENDING 2
#define TIF_NEED_RESCHED 3
#define TIF_NOTIFY_SIGNAL 4
#define TIF_MEMDIE 5

#define _TIF_NOTIFY_RESUME (1 << TIF_NOTIFY_RESUME)
#define _TIF_SIGPENDING (1 << TIF_SIGPENDING)
#define _TIF_NEED_RESCHED (1 << TIF_NEED_RESCHED)
#define _TIF_NOTIFY_SIGNAL (1 << TIF_NOTIFY_SIGNAL)

#endif
