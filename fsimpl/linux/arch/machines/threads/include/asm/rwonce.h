#ifndef _ASM_SUNDEW_RWONCE_H
#define _ASM_SUNDEW_RWONCE_H

#include <asm-generic/rwonce.h>

#ifndef __ASSEMBLY__

void *sundew_mark_load(const volatile void *address, int order);
void *sundew_mark_store(const volatile void *address, int order);
void *sundew_mark_update(const volatile void *address, int order);
void sundew_mark_fence(int order);

#define marked_load(pointer, order)                                                                \
    (*(const volatile __unqual_scalar_typeof(*(pointer)) *)sundew_mark_load(pointer, order))

/* The value comes first, since nothing may lie between the mark and its access. */
#define marked_store(pointer, value, order)                                                        \
    do {                                                                                           \
        __unqual_scalar_typeof(*(pointer)) __m_value = (value);                                    \
        *(volatile typeof(__m_value) *)sundew_mark_store(pointer, order) = __m_value;              \
    } while (0)

/* What is reached through a pointer depends on its load, as after rcu_dereference. */
#define is_pointer_typed(x) (__builtin_classify_type(x) == __builtin_classify_type((void *)0))

#undef __READ_ONCE
#undef __WRITE_ONCE
#define __READ_ONCE(x) marked_load(&(x), is_pointer_typed(x) ? __ATOMIC_CONSUME : __ATOMIC_RELAXED)
#define __WRITE_ONCE(x, value) marked_store(&(x), value, __ATOMIC_RELAXED)

/* The kernel tells KCSAN of data_race and of a seqlock's readers. Its writers stay plain. */
void races_intended(int change);
void races_retried(int load_count);

#define __kcsan_disable_current() races_intended(1)
#define __kcsan_enable_current() races_intended(-1)
#define kcsan_flat_atomic_begin() races_retried(KCSAN_SEQLOCK_REGION_MAX)
#define kcsan_flat_atomic_end() races_retried(0)
#define kcsan_atomic_next(count) races_retried(count)

#endif

#endif
