/* sim/record/pmem/syscall_filter.h: watches the system calls of all that runs on a copy of the
 * pool.
 *
 * The preloaded library misses a static program, and one whose environment was emptied. A seccomp
 * filter misses neither: each call that names a file, and each mapping that the library has not
 * seen, waits for Sundew's answer. It guards against mistakes, and is no sandbox. */
#ifndef SD_SIM_RECORD_PMEM_SYSCALL_FILTER_H
#define SD_SIM_RECORD_PMEM_SYSCALL_FILTER_H

#include <stdbool.h>

struct sd_syscall_filter {
    const char *real; /* The user's pool, by an absolute name. Calls on it fail. */
    const char *copy;
    int listener; /* Readable when a call waits. -1 if the kernel offers none. */

    /* These are only ever set. */
    bool has_refused;
    bool has_missed; /* The copy was mapped or cloned behind the library's back. */
};

/* In the child, just before it executes: sends the listener through the socket, if there is one. */
void sd_syscall_filter_install(int socket);

/* In the parent, which has closed the child's end. */
void sd_syscall_filter_receive(struct sd_syscall_filter *filter, int socket);

void sd_syscall_filter_answer(struct sd_syscall_filter *filter);
void sd_syscall_filter_close(struct sd_syscall_filter *filter);

#endif
