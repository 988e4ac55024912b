/* bench/bench.h: what the benchmarks share. Each is true if it meets its targets. */
#ifndef SD_BENCH_BENCH_H
#define SD_BENCH_BENCH_H

#include "explore/run/check.h"

#include <jansson.h>
#include <stdio.h>

#define HOME BUILD_ROOT "/lib/sundew"
#define formatted(...) sd_arena_format(&bench_arena, __VA_ARGS__)

extern struct sd_arena bench_arena;

bool bench_speed(void);
bool bench_release(void);
bool bench_depth(void);
bool bench_hooks(void);
bool bench_workers(void);
bool bench_memory(void);
bool bench_threads(void);
bool bench_linux_threads(void);
bool bench_pmem(void);
bool bench_scaffold(void);
bool bench_block(void);
bool bench_linux(void);
bool bench_linux_paths(void);
bool bench_recording(void);
bool bench_programs(void);
bool bench_bugs(void);
bool bench_fuzz(void);
bool bench_paths(void);
bool bench_ports(void);
bool bench_mutants(void);
bool write_bug_table(void);

/* Exits on an error. */
void must(enum sd_status status, const struct sd_error *err);

/* In the scratch folder. Exits if it fails. */
void run_shell(const char *command);

struct measured {
    int exit_code;
    double cpu_seconds; /* Of the whole command, its workers and its start-up. */
    double seconds;
    json_t *json; /* What it printed, or NULL. */
};

/* Runs these words in a scratch folder, with no shell. Exits if they exit 2. */
struct measured run_command(const char *words);
struct measured run_sundew(const char *words);

const char *json_text(const json_t *object, const char *key);
long long json_count(const json_t *object, const char *key);

bool report_target(const char *target, bool met);

/* One of a port's bug switches, and the headers of its workload in tests/fsimpl. */
struct bug {
    const char *port;
    const char *name;
    const char *summary;
    int flytrap;
    const char *workload_file;
    const char *flags;
    const char *bounds; /* As flags. */
    const char *published;
};

struct bugs {
    struct bug *items;
    size_t count;
    size_t capacity;
};

/* Those for persistent memory. */
extern const char *const port_names[4];

/* The folder of the port's family in tests/fsimpl. */
const char *family_folder(const char *port);

/* The text after "# KEY: " in the file, or "". */
const char *header_of(const char *path, const char *key);

/* A switch that two ports share appears once, unless each has its own published number. */
void list_bugs(struct bugs *bugs);

#endif
