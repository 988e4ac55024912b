/* fsimpl/sync/statics.c: the guards of C++'s static locals, as the Itanium ABI has them. The first
 * byte of a guard says that its variable is ready, and compiled code tests it first. */
#include <sundew/threads.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the ABI's names. */
__attribute__((weak, visibility("hidden"))) void *__dso_handle;

__attribute__((weak)) int __cxa_guard_acquire(char *guard)
{
    sundew_lock(guard);
    if (!__atomic_load_n(guard, __ATOMIC_RELAXED))
        return 1;
    sundew_unlock(guard);
    return 0;
}

__attribute__((weak)) void __cxa_guard_release(char *guard)
{
    __atomic_store_n(guard, 1, __ATOMIC_RELEASE);
    sundew_unlock(guard);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
