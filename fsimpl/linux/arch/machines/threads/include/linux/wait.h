#ifndef _SUNDEW_WAIT_H
#define _SUNDEW_WAIT_H

#include_next <linux/wait.h>

/* A task that finds its condition true never sleeps, so no wake orders it after the task that made
 * it true. Its look at the condition does. */
int races_begin_condition(void);
void races_end_condition(int before);

#define awaited(condition)                                                                         \
    ({                                                                                             \
        int __w_before = races_begin_condition();                                                  \
        bool __w_holds = (condition);                                                              \
        races_end_condition(__w_before);                                                           \
        __w_holds;                                                                                 \
    })

#undef wait_event
#define wait_event(queue, condition)                                                               \
    do {                                                                                           \
        if (!awaited(condition))                                                                   \
            __wait_event(queue, awaited(condition));                                               \
    } while (0)

#undef io_wait_event
#define io_wait_event(queue, condition)                                                            \
    do {                                                                                           \
        if (!awaited(condition))                                                                   \
            __io_wait_event(queue, awaited(condition));                                            \
    } while (0)

#undef wait_event_interruptible
#define wait_event_interruptible(queue, condition)                                                 \
    ({ awaited(condition) ? 0 : (int)__wait_event_interruptible(queue, awaited(condition)); })

#undef wait_event_killable
#define wait_event_killable(queue, condition)                                                      \
    ({ awaited(condition) ? 0 : (int)__wait_event_killable(queue, awaited(condition)); })

#endif
