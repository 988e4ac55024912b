/* sim/machine/run.h: runs a port's function on a stack of its own, and survives whatever it does.
 */
#ifndef SD_SIM_MACHINE_RUN_H
#define SD_SIM_MACHINE_RUN_H

#include "models/devices/event.h"

enum sd_fault_kind {
    SD_NO_FAULT,
    SD_FAULT_CRASH, /* A signal, a failed assertion, abort or exit. */
    SD_FAULT_MEMORY,
    SD_FAULT_HANG,
    SD_FAULT_DEVICE,   /* A call that the device does not allow. */
    SD_FAULT_REPORTED, /* Through sundew_error. */
    SD_FAULT_DEADLOCK,
    SD_FAULT_LIMIT, /* Sundew's, so the port is not to blame. */
};

struct sd_fault {
    enum sd_fault_kind kind;
    struct sd_call_site site;
    char text[256];
};

/* A call that uses this much CPU time is taken to be an endless loop. The second limit applies
 * once the port is known to have one. */
enum {
    SD_HANG_MILLISECONDS = 2000,
    SD_KNOWN_HANG_MILLISECONDS = 100
};

struct sd_run {
    struct sd_fault fault; /* Until it is cleared, every call fails without running. */
    uint32_t stamp;        /* Fixes the clock and the CPU. */
    uint32_t cpu;          /* 1 + the CPU, if the stamp is not to fix it. Otherwise 0. */
    unsigned hang_milliseconds;
    bool traps; /* To a debugger, on entering the next function. */
    void *code; /* The port's executable pages. */
    size_t code_size;
    const uint8_t *passed_over; /* A bit for each byte of those that stacks leave out, or NULL. */
};

extern struct sd_run sd_run;

typedef void sd_function(void);

#define SD_FAULTED INT64_MIN

/* Installs the signal handlers and the watchdog. A forked child must do so again. */
void sd_run_start(void);
void sd_run_stop(void);

/* Returns the function's result register, or SD_FAULTED. From a port's stack it is a plain call. */
int64_t sd_run_call(sd_function *function, uint64_t a, uint64_t b, uint64_t c, uint64_t d);

enum {
    SD_REGISTER_ARGUMENTS = 6
};
int64_t sd_run_call_with(sd_function *function, const uint64_t arguments[SD_REGISTER_ARGUMENTS]);

/* The rest is for code that the port has called. */

_Noreturn void sd_run_fault(enum sd_fault_kind kind, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

struct sd_limit {
    const char *text;
    size_t endless_after; /* A call that asks this often beyond the limit would never stop. */
    enum sd_fault_kind endless;
};

/* The call needs more than Sundew has, and so ends with an SD_FAULT_LIMIT. But it first runs on,
 * and gets here again with each further need, because a call that never stops is to blame after
 * all. That fault has the formatted text. */
void sd_run_outgrow(const struct sd_limit *limit, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Faults unless the stack has room for the host's allocator, which must not be cut off midway. */
void sd_run_need_stack(void);

/* Suspends the running thread in *saved, and resumes another on the stack that ends at `top`. If
 * `resumed` is NULL, that begins with `start`. */
void sd_run_switch(void **saved, void *resumed, uint64_t top, void (*start)(void));

#define SD_CONTEXTS_WITH_THREADS "Sundew cannot run threads in a port that switches contexts"

/* Tells a sanitizer that the range of a stack holds no frame of Sundew's. */
void sd_run_forget_frames(uint64_t offset, size_t size);

/* Copies from or to a suspended thread's stack. */
void sd_run_copy_stack(void *to, const void *from, size_t size);

/* Up to SD_SITE_DEPTH frames, and up to SD_STACK_DEPTH. */
struct sd_call_site sd_run_site(void);
struct sd_call_site sd_run_stack(void);
struct sd_call_site sd_run_frames(size_t limit);

bool sd_run_is_code(uintptr_t address);

/* Traps to a debugger, with the address at which it should stop in register rdi, and in rsi
 * whether that is the entry of a function. */
void sd_run_debug_trap(uintptr_t address, bool is_entry);

#endif
