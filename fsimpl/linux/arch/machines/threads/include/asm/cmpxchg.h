#ifndef _ASM_SUNDEW_CMPXCHG_H
#define _ASM_SUNDEW_CMPXCHG_H

/* Sundew switches no thread between the load and the store of a marked update. */
#define marked_update(pointer, order)                                                              \
    ((volatile __typeof__(*(pointer)) *)sundew_mark_update(pointer, order))

#define arch_xchg(pointer, value)                                                                  \
    ({                                                                                             \
        __typeof__(*(pointer)) __x_new = (__typeof__(*(pointer)))(value);                          \
        __auto_type __x_place = marked_update(pointer, __ATOMIC_SEQ_CST);                          \
        __typeof__(*(pointer)) __x_seen = *__x_place;                                              \
        *__x_place = __x_new;                                                                      \
        __x_seen;                                                                                  \
    })

#define arch_cmpxchg(pointer, expected, value)                                                     \
    ({                                                                                             \
        __typeof__(*(pointer)) __c_old = (__typeof__(*(pointer)))(expected);                       \
        __typeof__(*(pointer)) __c_new = (__typeof__(*(pointer)))(value);                          \
        __auto_type __c_place = marked_update(pointer, __ATOMIC_SEQ_CST);                          \
        __typeof__(*(pointer)) __c_seen = *__c_place;                                              \
        if (__c_seen == __c_old)                                                                   \
            *__c_place = __c_new;                                                                  \
        __c_seen;                                                                                  \
    })

#define arch_cmpxchg_local arch_cmpxchg
#define arch_cmpxchg64 arch_cmpxchg
#define arch_cmpxchg64_local arch_cmpxchg

#endif
