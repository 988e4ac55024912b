/* sundew/sync.h: the Linux kernel's synchronisation, on top of sundew/threads.h.
 *
 * Zeroed objects are ready, except for those that take a function. There are no interrupts and no
 * clock: a timer or a timeout may fire at any moment, however long it is. */
#ifndef SUNDEW_SYNC_H
#define SUNDEW_SYNC_H

#include <sundew/pm.h>
#include <sundew/runtime.h>
#include <sundew/threads.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Marked accesses and barriers ---- */

#define SUNDEW_LOAD(pointer, order)                                                                \
    (*(const volatile __typeof__(*(pointer)) *)sundew_mark_load(pointer, order))
#define SUNDEW_STORE(pointer, value, order)                                                        \
    ((void)(*(volatile __typeof__(*(pointer)) *)sundew_mark_store(pointer, order) = (value)))
#define READ_ONCE(x) SUNDEW_LOAD(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value) SUNDEW_STORE(&(x), value, __ATOMIC_RELAXED)
#define smp_load_acquire(pointer) SUNDEW_LOAD(pointer, __ATOMIC_ACQUIRE)
#define smp_store_release(pointer, value) SUNDEW_STORE(pointer, value, __ATOMIC_RELEASE)

#define SUNDEW_READING(mode, expression)                                                           \
    __extension__({                                                                                \
        enum sundew_reading reading_ = sundew_set_reading(mode);                                   \
        __auto_type value_ = (expression);                                                         \
        sundew_set_reading(reading_);                                                              \
        value_;                                                                                    \
    })
#define data_race(expression) SUNDEW_READING(SUNDEW_RACY, expression)

#define barrier() __asm__ volatile("" ::: "memory")
#define cpu_relax sundew_yield
#define cond_resched barrier
#define smp_rmb() sundew_mark_fence(__ATOMIC_ACQUIRE)
#define smp_wmb()                                                                                  \
    sundew_mark_fence(__ATOMIC_RELEASE) /* On x86 it is no instruction, and so persists nothing.   \
                                         */
#define smp_mb() __atomic_thread_fence(__ATOMIC_SEQ_CST)

/* ---- Atomics. Those that modify are locked instructions, and so persistence fences. ---- */

typedef struct {
    int counter;
} atomic_t;
typedef struct {
    long long counter;
} atomic64_t;

#define ATOMIC_INIT(value)                                                                         \
    {                                                                                              \
        (value)                                                                                    \
    }
#define xchg(pointer, value) __atomic_exchange_n(pointer, value, __ATOMIC_SEQ_CST)
#define cmpxchg __sync_val_compare_and_swap
#define atomic_read(atomic) READ_ONCE((atomic)->counter)
#define atomic_set(atomic, value) WRITE_ONCE((atomic)->counter, value)
#define atomic_add_return(n, atomic) __atomic_add_fetch(&(atomic)->counter, n, __ATOMIC_SEQ_CST)
#define atomic_sub_return(n, atomic) __atomic_sub_fetch(&(atomic)->counter, n, __ATOMIC_SEQ_CST)
#define atomic_inc_return(atomic) atomic_add_return(1, atomic)
#define atomic_dec_return(atomic) atomic_sub_return(1, atomic)
#define atomic_add(n, atomic) ((void)atomic_add_return(n, atomic))
#define atomic_sub(n, atomic) ((void)atomic_sub_return(n, atomic))
#define atomic_inc(atomic) atomic_add(1, atomic)
#define atomic_dec(atomic) atomic_sub(1, atomic)
#define atomic_dec_and_test(atomic) (atomic_dec_return(atomic) == 0)
#define atomic_xchg(atomic, value) xchg(&(atomic)->counter, value)
#define atomic_cmpxchg(atomic, old, value) cmpxchg(&(atomic)->counter, old, value)
#define atomic64_read atomic_read
#define atomic64_set atomic_set
#define atomic64_add atomic_add
#define atomic64_inc atomic_inc
#define atomic64_inc_return atomic_inc_return

/* ---- Locks ---- */

struct mutex {
    char unused;
};
struct rw_semaphore {
    char unused;
};
typedef struct mutex spinlock_t;
typedef struct rw_semaphore rwlock_t;

#define DEFINE_MUTEX(name) struct mutex name
#define mutex_init(lock) ((void)(lock))
#define mutex_lock sundew_lock
#define mutex_trylock(lock) sundew_try_lock(lock, false)
#define mutex_unlock sundew_unlock

#define DEFINE_SPINLOCK DEFINE_MUTEX
#define spin_lock_init mutex_init
#define spin_lock sundew_lock
#define spin_trylock mutex_trylock
#define spin_unlock sundew_unlock
#define spin_lock_irq sundew_lock
#define spin_unlock_irq sundew_unlock
#define spin_lock_irqsave(lock, flags) ((flags) = 0, sundew_lock(lock))
#define spin_unlock_irqrestore(lock, flags) ((void)(flags), sundew_unlock(lock))

#define DECLARE_RWSEM(name) struct rw_semaphore name
#define init_rwsem mutex_init
#define down_read sundew_lock_shared
#define down_write sundew_lock
#define down_read_trylock(lock) sundew_try_lock(lock, true)
#define down_write_trylock mutex_trylock
#define up_read sundew_unlock
#define up_write sundew_unlock

#define DEFINE_RWLOCK DECLARE_RWSEM
#define rwlock_init mutex_init
#define read_lock sundew_lock_shared
#define write_lock sundew_lock
#define read_unlock sundew_unlock
#define write_unlock sundew_unlock

/* A reader's section ends at its first read_seqretry. */
typedef struct {
    unsigned sequence;
    spinlock_t lock;
} seqlock_t;

#define DEFINE_SEQLOCK(name) seqlock_t name
#define seqlock_init(lock) ((void)((lock)->sequence = 0))
void write_seqlock(seqlock_t *lock);
void write_sequnlock(seqlock_t *lock);
unsigned read_seqbegin(const seqlock_t *lock);
bool read_seqretry(const seqlock_t *lock, unsigned start);

/* ---- Per-CPU data. Holding a CPU keeps its other threads off it. ---- */

#define NR_CPUS 8
#define DEFINE_PER_CPU(type, name) __typeof__(type)(name)[NR_CPUS]
#define for_each_possible_cpu(cpu) for ((cpu) = 0; (cpu) < NR_CPUS; (cpu)++)
#define smp_processor_id() sundew_cpu(NR_CPUS)
#define per_cpu(name, cpu) ((name)[cpu])
#define get_cpu_var(name) per_cpu(name, get_cpu())
#define put_cpu_var(name) put_cpu()
#define this_cpu_ptr(pointer) (&per_cpu(*(pointer), smp_processor_id()))
#define this_cpu_add(name, n) (get_cpu_var(name) += (n), put_cpu())
#define this_cpu_inc(name) this_cpu_add(name, 1)
#define preempt_disable() ((void)get_cpu())
#define preempt_enable put_cpu
unsigned get_cpu(void);
void put_cpu(void);

/* ---- Waiting ---- */

typedef struct {
    char unused;
} wait_queue_head_t;

#define DECLARE_WAIT_QUEUE_HEAD(name) wait_queue_head_t name
#define init_waitqueue_head mutex_init
#define wake_up sundew_wake
#define wake_up_all sundew_wake
#define wake_up_interruptible sundew_wake

/* Yields whether the condition holds. */
#define SUNDEW_WAIT(queue, condition, may_time_out)                                                \
    __extension__({                                                                                \
        bool holds_, timed_out_ = false;                                                           \
        while (sundew_prepare_wait(&(queue)),                                                      \
               !(holds_ = SUNDEW_READING(SUNDEW_AWAITED, !!(condition))) && !timed_out_)           \
            timed_out_ = !sundew_wait(may_time_out);                                               \
        sundew_happens_after(&(queue));                                                            \
        holds_;                                                                                    \
    })
#define wait_event(queue, condition) ((void)SUNDEW_WAIT(queue, condition, false))
#define wait_event_interruptible(queue, condition) (wait_event(queue, condition), 0)
#define wait_event_timeout(queue, condition, timeout)                                              \
    ((void)(timeout), (long)SUNDEW_WAIT(queue, condition, true))

/* As a condition variable: releases the lock while it waits on the channel. */
bool sundew_wait_unlocked(const void *channel, const void *lock, bool may_time_out);

#define HZ 100
#define jiffies ((unsigned long)sundew_now() * HZ)
#define msecs_to_jiffies(milliseconds) ((milliseconds)*HZ / 1000)
void msleep(unsigned milliseconds);

struct completion {
    unsigned done;
    spinlock_t lock;
};

#define DECLARE_COMPLETION(name) struct completion name
#define DECLARE_COMPLETION_ONSTACK(name) struct completion name = {0}
#define init_completion(completion) ((void)((completion)->done = 0))
#define reinit_completion init_completion
void complete(struct completion *completion);
void complete_all(struct completion *completion);
void wait_for_completion(struct completion *completion);

/* ---- Background threads ---- */

struct task_struct;

#define kthread_run(function, data, name, ...) sundew_kthread_run(function, data, name)
struct task_struct *sundew_kthread_run(int (*function)(void *data), void *data, const char *name);
bool kthread_should_stop(void);

/* Ends any wait that the thread is in, joins it, and returns what its function did. */
int kthread_stop(struct task_struct *task);

/* ---- Work queues. Each runs two items at a time, or one if it is ordered. ---- */

struct work_struct {
    void (*func)(struct work_struct *work);
    struct work_struct *next;
    struct workqueue_struct *queue; /* The last that it was put on. */
    bool pending;
};

extern struct workqueue_struct *const system_wq;

#define INIT_WORK(work, function) ((void)(*(work) = (struct work_struct){.func = (function)}))
#define DECLARE_WORK(name, function) struct work_struct name = {.func = (function)}
#define alloc_workqueue(name, ...) sundew_workqueue_new(name, 2)
#define alloc_ordered_workqueue(name, ...) sundew_workqueue_new(name, 1)
#define schedule_work(work) queue_work(system_wq, work)
struct workqueue_struct *sundew_workqueue_new(const char *name, unsigned width);
void destroy_workqueue(struct workqueue_struct *queue);
bool queue_work(struct workqueue_struct *queue, struct work_struct *work);
void flush_work(struct work_struct *work);
void flush_workqueue(struct workqueue_struct *queue);
bool cancel_work_sync(struct work_struct *work);

/* ---- Timers. Of those that are pending, the two oldest can fire, side by side. ---- */

struct timer_list {
    struct work_struct work;
    void (*function)(struct timer_list *timer);
};

#define from_timer(variable, timer, member)                                                        \
    ((__typeof__(variable))((char *)(timer)-offsetof(__typeof__(*(variable)), member)))
void timer_setup(struct timer_list *timer, void (*function)(struct timer_list *timer),
                 unsigned flags);
bool mod_timer(struct timer_list *timer, unsigned long expires); /* True if it was pending. */
bool del_timer(struct timer_list *timer);
bool del_timer_sync(struct timer_list *timer);

struct delayed_work {
    struct work_struct work;
    struct timer_list timer;
    struct workqueue_struct *target;
};

#define to_delayed_work(work) ((struct delayed_work *)(work))
#define schedule_delayed_work(work, delay) queue_delayed_work(system_wq, work, delay)
void INIT_DELAYED_WORK(struct delayed_work *work, void (*function)(struct work_struct *work));
bool queue_delayed_work(struct workqueue_struct *queue, struct delayed_work *work,
                        unsigned long delay);
bool cancel_delayed_work_sync(struct delayed_work *work);

/* ---- Read-copy-update ---- */

struct rcu_head {
    struct work_struct work;
    void (*func)(struct rcu_head *head);
};

#define __rcu
#define rcu_read_lock sundew_read_section_begin
#define rcu_read_unlock sundew_read_section_end
#define synchronize_rcu sundew_await_readers
#define rcu_dereference(pointer) smp_load_acquire(&(pointer))
#define rcu_assign_pointer(pointer, value) smp_store_release(&(pointer), value)
void call_rcu(struct rcu_head *head, void (*function)(struct rcu_head *head));
void rcu_barrier(void);

#ifdef __cplusplus
}
#endif

#endif
