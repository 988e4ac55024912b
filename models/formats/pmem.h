/* models/formats/pmem.h: a real program that keeps its data in a mapped pool, and one run of it. */
#ifndef SD_MODELS_FORMATS_PMEM_H
#define SD_MODELS_FORMATS_PMEM_H

#include "base/map.h"
#include "base/text.h"
#include "models/devices/event.h"

#define SD_POOL_SIZE_LIMIT (UINT64_C(1) << 40)

enum {
    SD_COMMAND_LIMIT = 100000,
    SD_COMMAND_LENGTH_LIMIT = 4095, /* With its line end, it is written to a pipe at once. */
    SD_CHANGED_BYTE_LIMIT = 64 << 20,
    SD_PMEM_EVENT_LIMIT = 4 << 20
};

/* Among a run's commands, these lines end one process and start the next. A crash line goes on
 * like a workload's: with a number of events, and the pending pieces that are lost. */
#define SD_RESTART_LINE "#restart"
#define SD_CRASH_LINE_LEAD "#crash "

/* By these, a user tells libpmem and libpmem2 that a file is no persistent memory. */
#define SD_IS_PMEM_VARIABLE "PMEM_IS_PMEM_FORCE"
#define SD_GRANULARITY_VARIABLE "PMEM2_FORCE_GRANULARITY"

bool sd_environment_denies_pmem(void);
bool sd_environment_asks_for_pages(void);

struct sd_pmem_program {
    struct sd_words words; /* Its command line. Empty if a store log stands for it. */
    const char *store_log;
    const char *folder; /* Its working directory. */
    const char *pool;
    const char *start;     /* A copy of the pool as the run found it, or NULL if there was none. */
    const char *check;     /* A shell command, in which {} stands for a crash image. */
    const char *observe;   /* Or else the input whose output is compared. */
    const char *ignored;   /* A regular expression for lines of that output, or NULL. */
    const char *any_order; /* "lines" or "words" if their order does not count, or NULL. */
    bool is_fed;           /* It reads `commands`, and not Sundew's own standard input. */
    struct sd_words commands;
    bool is_not_pmem;          /* So libpmem says of the pool. */
    bool has_page_granularity; /* So libpmem2 says. */
};

/* An instruction of the program, or a line that a store log names. */
struct sd_code_location {
    const char *module; /* NULL for the latter. */
    uint32_t address;
    const char *path;
    unsigned line;
    uint32_t hash; /* The same in every run. */
};

/* A zeroed one is empty. A frame of an event's site is 1 + an index into it. */
struct sd_code_locations {
    SD_VEC(struct sd_code_location) all;
    struct sd_map index;
    struct sd_arena arena;
};

uint32_t sd_code_locations_add(struct sd_code_locations *locations, struct sd_code_location code);
void sd_code_locations_free(struct sd_code_locations *locations);

enum sd_event_mark {
    SD_INFERRED = 1,   /* A line that was found changed. Its site is that of the next event. */
    SD_BY_LIBRARY = 2, /* PMDK's own doing. */
    SD_UNLOGGED = 4,   /* A store within a transaction, to a range that was not added to it. */
};

/* The program's start-up, or what it does about one command. */
struct sd_step {
    const char *title;
    size_t first; /* Event. */
};

struct sd_range {
    uint64_t start;
    uint64_t end;
    uint8_t thread;
};

struct sd_addition {
    size_t step;
    struct sd_call_site site;
    bool is_repeated; /* The transaction held all of the range already. */
};

/* Before this event, the program's standard output had grown to `size` bytes. */
struct sd_pmem_print {
    size_t event;
    uint64_t size;
};

struct sd_recording {
    uint64_t size; /* Of the pool. */
    struct sd_events events;
    SD_VEC(uint8_t) marks; /* By event. */
    SD_VEC(struct sd_step) steps;
    SD_VEC(struct sd_addition) additions;
    struct sd_text output; /* Only if there is a check command. */
    SD_VEC(struct sd_pmem_print) prints;
    size_t shutdown;  /* The first event after the end of the input, or 0. */
    bool lacks_hooks; /* None of the program is built by `sundew cc --program`. */
    struct sd_arena arena;

    /* While it is being made. */
    uint8_t *pool; /* What the program sees. */
    uint64_t changed_bytes;
    SD_VEC(uint64_t) cached_lines;
    struct sd_map is_cached;
    SD_VEC(struct sd_range) covered; /* By the open transactions. */
};

void sd_recording_free(struct sd_recording *recording);

static inline size_t sd_step_end(const struct sd_recording *recording, size_t step)
{
    return step + 1 < recording->steps.count ? recording->steps.items[step + 1].first
                                             : recording->events.count;
}

/* How many bytes the program had printed when it reached the event, or its end. */
uint64_t sd_printed_before(const struct sd_recording *recording, size_t event);

/* Whether some stores are known only as lines that were found changed. */
bool sd_has_inferred_stores(const struct sd_recording *recording);

void sd_recording_begin_step(struct sd_recording *recording, const char *title);

/* Ranges lie within the pool. Adds the parts of a store that can make a difference to a crash. */
enum sd_status sd_recording_store(struct sd_recording *recording, struct sd_event event,
                                  uint64_t size, const uint8_t *bytes, unsigned marks,
                                  struct sd_error *err);

/* Adds a flush or a fence. */
enum sd_status sd_recording_order(struct sd_recording *recording, struct sd_event event,
                                  uint64_t size, unsigned marks, struct sd_error *err);

/* `site` is NULL for a new object, which needs no adding. */
void sd_transaction_add(struct sd_recording *recording, struct sd_range range,
                        const struct sd_call_site *site);
bool sd_transaction_covers(const struct sd_recording *recording, struct sd_range range);
void sd_transaction_end(struct sd_recording *recording, uint8_t thread);

/* One command a line. Blank lines are kept, since the program may care. */
enum sd_status sd_commands_parse(char *text, const char *file, struct sd_words *commands,
                                 struct sd_error *err);

bool sd_ends_process(const char *command);

/* False if it is no well-formed crash line. *lost may become NULL. */
bool sd_crash_line_parse(const char *command, uint64_t *point, const char **lost);

#endif
