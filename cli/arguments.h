/* cli/arguments.h: the flags of every command, and their parser. */
#ifndef SD_CLI_ARGUMENTS_H
#define SD_CLI_ARGUMENTS_H

#include "oracle/finding.h"

/* The commands that take a flag, one bit each. */
enum {
    FOR_CHECK = 1,
    FOR_MUTATE = 2,
    FOR_REPLAY = 4,
    FOR_LIST = 8,
    FOR_LITMUS = 16,
    FOR_NEW = 32,
    FOR_APP = 64,
    FOR_FUZZ = 128,
    FOR_PMEM = 256,
    FOR_MERGE = 512
};

struct arguments {
    struct sd_words operands;
    struct sd_words workloads;
    struct sd_words lacks;
    struct sd_words checksums;
    struct sd_text checksum_list; /* The same, as the settings have them. */
    struct sd_words only;
    struct sd_settings settings;
    const char *contract;
    const char *kind;
    const char *bounds;
    const char *setup_file;
    const char *out;
    const char *junit;
    const char *sarif;
    const char *baseline;
    const char *image;
    uint64_t seq;     /* 0 if it was not given. */
    uint64_t threads; /* Likewise. */
    const char *folder;
    const char *check;
    const char *pool;
    const char *input;
    const char *observe;
    const char *ignore;
    struct sd_words ignored;
    const char *any_order;
    const char *dictionary;
    const char *import;
    const char *export;
    uint64_t threshold;
    uint64_t budget; /* 0 if it was not given. */
    uint64_t runs;
    uint64_t seed;
    const char *corpus;
    const char *feedback;
    const char *fail;
    uint64_t drop;
    uint64_t jobs;
    const char *shard_text;
    uint64_t shard;
    uint64_t shard_count;
    double seconds;
    double mutant_seconds;
    const char *stop_at;
    bool fuzzes;
    bool logic;
    bool durable;
    bool no_amplify;
    bool whole_folder;
    bool minimize;
    bool merges_seeds;
    bool is_launched; /* By Slurm or MPI, so the other shards have the same words. */
    bool resume;
    bool first;
    bool first_new;
    bool json;
    bool exhaustive;
    bool update_baseline;
    bool trust;
    bool gdb;
    bool trap; /* Sundew passes this to itself under gdb. */
    bool help;
};

/* Free the arguments whatever the result. */
enum sd_status parse_arguments(const struct sd_words *words, unsigned command,
                               struct arguments *arguments, struct sd_error *err);
void free_arguments(struct arguments *arguments);

/* Fills in the shard from its text. */
enum sd_status read_shard(struct arguments *arguments, struct sd_error *err);

void describe_flags(struct sd_text *text, unsigned command);

#endif
