#ifndef _ASM_SUNDEW_CMPXCHG_H
#define _ASM_SUNDEW_CMPXCHG_H

/* Plain C, for the reason given in asm/atomic.h. */
#define arch_xchg(pointer, value)                                                                  \
    ({                                                                                             \
        __auto_type __x_place = (pointer);                                                         \
        __typeof__(*__x_place) __x_new = (__typeof__(*__x_place))(value);                          \
        __typeof__(*__x_place) __x_seen = *__x_place;                                              \
        *__x_place = __x_new;                                                                      \
        __x_seen;                                                                                  \
    })

#define arch_cmpxchg(pointer, expected, value)                                                     \
    ({                                                                                             \
        __auto_type __c_place = (pointer);                                                         \
        __typeof__(*__c_place) __c_old = (__typeof__(*__c_place))(expected);                       \
        __typeof__(*__c_place) __c_new = (__typeof__(*__c_place))(value);                          \
        __typeof__(*__c_place) __c_seen = *__c_place;                                              \
        if (__c_seen == __c_old)                                                                   \
            *__c_place = __c_new;                                                                  \
        __c_seen;                                                                                  \
    })

#define arch_cmpxchg_local arch_cmpxchg
#define arch_cmpxchg64 arch_cmpxchg
#define arch_cmpxchg64_local arch_cmpxchg

#endif
