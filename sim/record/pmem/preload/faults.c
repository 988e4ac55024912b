/* sim/record/pmem/preload/faults.c: takes the faults on the pool, and passes the program its own.
 */
#include "sim/record/pmem/preload/preload.h"

#include <errno.h>
#include <sys/mman.h>

enum {
    WRITE_FAULT = 2
};

static bool is_catching;
static struct sigaction wanted[2]; /* The program's, for SIGSEGV and SIGTRAP. */

static bool is_caught(int number)
{
    return is_catching &&
           (number == SIGSEGV || (number == SIGTRAP && is_in_mode(SD_WIRE_TRACKING)));
}

static void pass_on(int number, siginfo_t *info, void *context)
{
    struct sigaction *action = &wanted[number == SIGTRAP];
    if (action->sa_handler == SIG_DFL || action->sa_handler == SIG_IGN) {
        HIDDEN(sigaction)(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        raise(number);
        return;
    }
    struct sigaction taken = *action;
    if ((unsigned)taken.sa_flags & SA_RESETHAND)
        action->sa_handler = SIG_DFL;
    if (taken.sa_flags & SA_SIGINFO)
        taken.sa_sigaction(number, info, context);
    else
        taken.sa_handler(number);
}

static bool take_fault(const void *address, ucontext_t *context)
{
    struct mapping *mapping = mapping_of(address);
    bool writes = context->uc_mcontext.gregs[REG_ERR] & WRITE_FAULT;
    if (!mapping ||
        !(*state_of(mapping, address) & (writes ? PROT_WRITE : PROT_READ | PROT_WRITE)) ||
        (uintptr_t)context->uc_mcontext.gregs[REG_RIP] == (uintptr_t)address)
        return false;
    lock();
    if (wire->mode == SD_WIRE_RECORDING)
        record_fault(mapping, address);
    else
        track_fault(mapping, address, writes, context);
    unlock();
    return true;
}

static void on_signal(int number, siginfo_t *info, void *context)
{
    int saved = errno;
    bool is_taken = number == SIGTRAP
                        ? track_step(context)
                        : info->si_code == SEGV_ACCERR && take_fault(info->si_addr, context);
    errno = saved;
    if (!is_taken)
        pass_on(number, info, context);
}

void catch_faults(void)
{
    static const int numbers[] = {SIGSEGV, SIGTRAP};
    if (is_catching)
        return;
    is_catching = true;
    struct sigaction action = {.sa_sigaction = on_signal,
                               .sa_flags = SA_SIGINFO | SA_NODEFER | SA_ONSTACK | SA_RESTART};
    for (size_t i = 0; i < 2; i++) {
        if (is_caught(numbers[i]))
            HIDDEN(sigaction)(numbers[i], &action, &wanted[i]);
    }
}

/* A fault that is blocked kills. */
static const sigset_t *without_faults(const sigset_t *set, sigset_t *copy)
{
    if (!set || !wire)
        return set;
    *copy = *set;
    sigdelset(copy, SIGSEGV);
    sigdelset(copy, SIGTRAP);
    return copy;
}

EXPORTED int sigaction(int sig, const struct sigaction *act, struct sigaction *oact)
{
    struct sigaction copy;
    if (act) {
        copy = *act;
        without_faults(&act->sa_mask, &copy.sa_mask);
    }
    if (!is_caught(sig))
        return HIDDEN(sigaction)(sig, act ? &copy : NULL, oact);
    if (oact)
        *oact = wanted[sig == SIGTRAP];
    if (act)
        wanted[sig == SIGTRAP] = copy;
    return 0;
}

EXPORTED sighandler_t signal(int sig, sighandler_t handler)
{
    struct sigaction before = {0};
    if (!is_caught(sig))
        return HIDDEN(signal)(sig, handler);
    sigaction(sig, &(struct sigaction){.sa_handler = handler}, &before);
    return before.sa_handler;
}

EXPORTED int sigprocmask(int how, const sigset_t *set, sigset_t *oset)
{
    sigset_t copy;
    return HIDDEN(sigprocmask)(how, without_faults(set, &copy), oset);
}

EXPORTED int pthread_sigmask(int how, const sigset_t *newmask, sigset_t *oldmask)
{
    sigset_t copy;
    return HIDDEN(pthread_sigmask)(how, without_faults(newmask, &copy), oldmask);
}
