/* sim/record/program/tracees.h: a process and all its descendants under ptrace.
 *
 * TRC1  Every tracee is known from its first stop, or its parent's fork, to its death.
 * TRC2  The kernel kills them all if the tracer dies.
 * TRC3  A wait is never for one thread alone: a leader's death is not reported until the tracer has
 *       reaped its other threads. Events that must wait their turn are queued.
 * TRC4  A stop signal stops a tracee as it would without Sundew.
 * TRC5  Until it runs its program, the first process may share the tracer's memory. So it makes
 * only system calls, none of which sets errno unless the start fails. */
#ifndef SD_SIM_RECORD_PROGRAM_TRACEES_H
#define SD_SIM_RECORD_PROGRAM_TRACEES_H

#include "base/text.h"

#include <linux/filter.h>
#include <seccomp.h>
#include <signal.h>
#include <sys/types.h>

struct sd_tracee_event {
    enum {
        SD_TRACEES_GONE,   /* None is left. */
        SD_TRACEES_QUIET,  /* Nothing has happened for a moment. */
        SD_TRACEE_CALLS,   /* A call that the filter selects is about to run. */
        SD_TRACEE_FOREIGN, /* So is a call of another architecture. */
        SD_TRACEE_RETURNS, /* From a call, as was asked. */
        SD_TRACEE_FORKS,   /* `other` is the new process or thread. */
        SD_TRACEE_EXECS,   /* `other` is the id that the thread had until now. */
        SD_TRACEE_EXITS,   /* Its memory and descriptors are still there. */
        SD_TRACEE_PAUSES,  /* For a signal, or at its birth. */
        SD_TRACEE_DIED
    } kind;
    pid_t id;
    pid_t other;
    int status; /* As from wait. */
};

struct sd_tracee {
    pid_t id;
    bool is_suspended; /* By a stop signal. */
};

struct sd_tracees {
    pid_t first;
    bool has_first_died;
    int first_status;
    SD_VEC(struct sd_tracee) living;
    SD_VEC(struct sd_tracee_event) queue;
    int channel;           /* To the first, until it runs its program. */
    struct sd_arena arena; /* What it uses until then. */
    sigset_t mask_before;
    struct sigaction action_before;
};

/* A filter as the kernel takes it. Making one costs a good part of a short run. */
struct sd_filter_code {
    struct sock_filter instructions[BPF_MAXINSNS];
    unsigned short count; /* 0 until it is made. */
};

struct sd_tracee_plan {
    const char *const *arguments; /* Ends with NULL. */
    const char *folder;
    const char *const *variables; /* NAME=VALUE, or NAME to unset it. Ends with NULL. Optional. */
    bool may_share_memory;        /* The program must then be named by its path. */
    const char *purpose;          /* For messages, such as "recording". */

    /* Adds rules, with SCMP_ACT_TRACE(0) for the calls to stop at. Returns as libseccomp does. */
    int (*select)(scmp_filter_ctx filter, const void *context);
    struct sd_filter_code *code;          /* Of `select`. It serves again if it is not zeroed. */
    void (*prepare)(const void *context); /* In the new process (TRC5), with signals blocked. */
    const void *context;
};

/* After SD_OK, sd_tracees_end must follow. */
enum sd_status sd_tracees_start(struct sd_tracees *tracees, const struct sd_tracee_plan *plan,
                                struct sd_error *err);

/* Returns within a moment. Unless `only` is 0, the other threads' events wait. */
struct sd_tracee_event sd_tracees_next(struct sd_tracees *tracees, pid_t only);

/* Must follow each event of a tracee that lives. */
void sd_tracees_resume(struct sd_tracees *tracees, const struct sd_tracee_event *event,
                       bool stops_at_return);

void sd_tracees_signal(const struct sd_tracees *tracees, int signal);
bool sd_tracees_are_suspended(const struct sd_tracees *tracees);

/* Whether the thread waits for something other than a disk, and so perhaps for another tracee. */
bool sd_tracee_waits(pid_t id);

/* Whether its memory and descriptors are closed to its tracer, as an undumpable process's are. */
bool sd_tracee_is_opaque(pid_t id);

/* Kills and reaps those that are left. Fails if the program could not be started. */
enum sd_status sd_tracees_end(struct sd_tracees *tracees, const struct sd_tracee_plan *plan,
                              struct sd_error *err);

/* When a wait must be given up. A zeroed one never is. */
struct sd_time_limit {
    double deadline;                          /* By sd_now, or 0. */
    const volatile sig_atomic_t *interrupted; /* Optional. */
};

/* "interrupted", "out of time" or NULL. */
const char *sd_time_limit_reached(const struct sd_time_limit *time_limit);

#endif
