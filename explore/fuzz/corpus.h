/* explore/fuzz/corpus.h: the seeds of a fuzzer, in memory and in a folder.
 *
 * A seed is text. Its file is named by its hash, appears atomically and never changes, so any
 * number of processes may share the folder without locks. */
#ifndef SD_EXPLORE_FUZZ_CORPUS_H
#define SD_EXPLORE_FUZZ_CORPUS_H

#include "base/digest.h"
#include "base/random.h"
#include "base/text.h"

enum {
    SD_SEED_VERSION = 1,
    SD_SEED_SIZE_LIMIT = 1 << 20
};

#define SD_FAILING_PREFIX "failing-"

struct sd_seed {
    char *text;
    char *path;        /* Of its file, if that may be deleted: a passing seed of this target. */
    unsigned priority; /* Its share of the effort. */
    uint64_t spent;
    bool has_failed; /* Its file's name says so. */
};

struct sd_corpus {
    const char *folder; /* NULL: seeds live in memory only. */
    const char *target; /* Its name, which each file records. */

    /* Fails if the text is no seed for this target. Errors name `path` and a line. */
    enum sd_status (*accepts)(const char *text, const char *path, struct sd_error *err);

    SD_VEC(struct sd_seed) seeds;
    size_t bytes;
    size_t byte_limit;
    struct sd_digest_map names; /* Of the files that are known. */
    struct sd_digest_map texts; /* Of the seeds that those hold. */
};

void sd_corpus_free(struct sd_corpus *corpus);

/* Takes the frame off a seed file's contents, in place. Text without a frame is a user's seed, and
 * has no target. */
enum sd_status sd_seed_unwrap(char **text, const char **target, struct sd_error *err);

/* Appends the seeds of the files that are new, and to `complaints` what is wrong with the rest.
 * Those about failing seeds go to `lost_failures` too. */
void sd_corpus_read(struct sd_corpus *corpus, struct sd_arena *arena, struct sd_words *complaints,
                    struct sd_words *lost_failures);

/* Saves the text in the folder, if there is one, under a name that starts with `prefix`. */
enum sd_status sd_corpus_save(struct sd_corpus *corpus, const char *prefix, const char *text,
                              struct sd_error *err);

/* Forgets the seeds that have had the most effort, until the rest fit in the limit. */
void sd_corpus_trim(struct sd_corpus *corpus);

/* Adds a copy in memory. */
void sd_corpus_add(struct sd_corpus *corpus, const char *text, unsigned priority, uint64_t spent);

/* Favours the seeds that have had the least of their share. The corpus is not empty. */
size_t sd_corpus_pick(const struct sd_corpus *corpus, struct sd_random *random);

#endif
