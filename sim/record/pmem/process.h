/* sim/record/pmem/process.h: runs a program with Sundew's library preloaded. */
#ifndef SD_SIM_RECORD_PMEM_PROCESS_H
#define SD_SIM_RECORD_PMEM_PROCESS_H

#include "models/formats/pmem.h"
#include "sim/record/exit.h"
#include "sim/record/pmem/halt.h"
#include "sim/record/pmem/syscall_filter.h"
#include "sim/record/pmem/wire.h"

#include <sys/types.h>

enum {
    SD_OUTPUT_LIMIT = 16 << 20
};

/* Starts one command line, again and again. */
struct sd_launcher {
    const char *const *words;              /* Ends with NULL. */
    const struct sd_pmem_program *program; /* Its folder and its environment apply. */
    const char *preload;
    struct sd_halt *halt; /* It ends a run with SD_ELIMIT, and the reason as the message. */

    struct sd_wire *wire;
    int wire_file;
    int input; /* What a forked run reads. */
    int outputs[2];
    int relay; /* Where the standard output goes on to, or 0. */
    off_t relayed;
    int promises; /* What a check command finds in SUNDEW_OUTPUT. */
    pid_t server; /* Its keeper, or 0. */
    int socket;
    struct sd_syscall_filter filter; /* Of the last run, if that was on a copy. */
    bool is_watched;                 /* The kernel has granted it. */
};

/* Set the first four members, and close the launcher whatever the result. */
enum sd_status sd_launcher_open(struct sd_launcher *launcher, const char *input,
                                struct sd_error *err);
void sd_launcher_close(struct sd_launcher *launcher);

/* In a forked child, whose parent goes on using the launcher. */
void sd_launcher_disown(struct sd_launcher *launcher);

/* What the last run wrote to its standard output (0) or error (1). Of the real one, only the
 * first is kept, and only if there is a check command. */
void sd_launcher_output(const struct sd_launcher *launcher, int stream, struct sd_text *text);

/* For the runs that follow, of a check command. */
enum sd_status sd_launcher_promise(struct sd_launcher *launcher, const char *output, size_t size,
                                   struct sd_error *err);

enum sd_streams {
    SD_CAPTURED,
    SD_INHERITED,
    SD_ALL_TO_STDERR
};

/* Runs it afresh, and hands it the commands one at a time. If they are NULL, it has no input, or
 * with streams that are not captured Sundew's. `seconds` is 0 for no limit. */
enum sd_status sd_launcher_feed(struct sd_launcher *launcher, const struct sd_words *commands,
                                enum sd_streams streams, double seconds, struct sd_exit *ending,
                                struct sd_error *err);

/* Runs it on the launcher's input, from a fork server if it will load the library. */
enum sd_status sd_launcher_fork(struct sd_launcher *launcher, double seconds,
                                struct sd_exit *ending, struct sd_error *err);

/* Fails if there is no such program, or if it cannot load a library. */
enum sd_status sd_require_dynamic(const char *program, const char *folder, struct sd_error *err);

#endif
