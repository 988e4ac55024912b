/* sundew/marks.h: tells the race detector which accesses are atomic. `sundew cc` includes this in
 * every file, because an atomic load or store compiles to the same instruction as a plain one. */
#ifndef SUNDEW_MARKS_H
#define SUNDEW_MARKS_H
#ifdef __clang__
#pragma clang system_header
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* The thread's next load, or store, of the address is marked. `order` is an __ATOMIC_ constant. */
void *sundew_mark_load(const volatile void *address, int order);
void *sundew_mark_store(const volatile void *address, int order);

/* Gives the relaxed accesses around it the order of a C11 fence. */
void sundew_mark_fence(int order);

/* Where these macros would not do, `sundew cc` adds the same calls to the compiled code. */
#if defined __SUNDEW__ && !defined __SUNDEW_MARKS_LATER__ && !defined __cplusplus
#define SUNDEW_MARKED(kind, pointer, order)                                                        \
    ((__typeof__(&*(pointer)))sundew_mark_##kind(pointer, order))
#define __atomic_load_n(pointer, order) __atomic_load_n(SUNDEW_MARKED(load, pointer, order), order)
#define __atomic_load(pointer, to, order)                                                          \
    __atomic_load(SUNDEW_MARKED(load, pointer, order), to, order)
#define __c11_atomic_load(pointer, order)                                                          \
    __c11_atomic_load(SUNDEW_MARKED(load, pointer, order), order)
#define __atomic_store_n(pointer, value, order)                                                    \
    __atomic_store_n(SUNDEW_MARKED(store, pointer, order), value, order)
#define __atomic_store(pointer, from, order)                                                       \
    __atomic_store(SUNDEW_MARKED(store, pointer, order), from, order)
#define __c11_atomic_store(pointer, value, order)                                                  \
    __c11_atomic_store(SUNDEW_MARKED(store, pointer, order), value, order)
#define __atomic_clear(pointer, order) __atomic_clear(SUNDEW_MARKED(store, pointer, order), order)
#define __sync_lock_release(pointer)                                                               \
    __sync_lock_release(SUNDEW_MARKED(store, pointer, __ATOMIC_RELEASE))
#define __atomic_thread_fence(order) (sundew_mark_fence(order), __atomic_thread_fence(order))
#define __c11_atomic_thread_fence(order)                                                           \
    (sundew_mark_fence(order), __c11_atomic_thread_fence(order))
#endif

#ifdef __cplusplus
}
#endif

#endif
