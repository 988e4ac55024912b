/* explore/fuzz/feedback.h: says whether a stretch of execution did anything new.
 *
 * A *branch* is a basic block, in one phase. A *PM path* is a pair of successive device accesses,
 * in one phase, with how often it occurred, rounded to one of eight buckets. An *alias pair* is a
 * store, and a load by another thread that reads it. */
#ifndef SD_EXPLORE_FUZZ_FEEDBACK_H
#define SD_EXPLORE_FUZZ_FEEDBACK_H

#include "base/alloc.h"
#include "base/random.h"

enum sd_feedback_kind {
    SD_FULL_FEEDBACK,
    SD_BRANCH_FEEDBACK,
    SD_NO_FEEDBACK,
    SD_FEEDBACK_KIND_COUNT
};
extern const char *const sd_feedback_names[SD_FEEDBACK_KIND_COUNT];

enum sd_phase {
    SD_IN_CALL,
    SD_IN_CALL_AFTER_CRASH,
    SD_IN_RECOVERY,
    SD_IN_RECOVERY_AFTER_CRASH,
    SD_IN_CRASH_LINE
};

/* Higher is more valuable. */
enum sd_novelty {
    SD_NOTHING_NEW,
    SD_NEW_COUNT, /* Of a known pair of accesses. */
    SD_NEW_BRANCH,
    SD_NEW_PATH
};

enum {
    SD_PATH_SLOTS = 1 << 18,
    SD_FLAG_WORDS = 1 << 17,
    SD_SIGNATURE_SLOTS = 1 << 20
};

/* All that any worker has seen. Workers share it, and only ever set bits in it. */
struct sd_discoveries {
    uint64_t path_count;
    uint64_t branch_count; /* In whichever phase. */
    uint64_t alias_count;
    uint8_t aliases[SD_PATH_SLOTS];   /* A bit a pair. */
    uint8_t paths[SD_PATH_SLOTS];     /* A bit a bucket. */
    uint64_t branches[SD_FLAG_WORDS]; /* A byte a block, a bit a phase. */
};

struct sd_feedback {
    enum sd_feedback_kind kind;
    struct sd_discoveries *known;
    uint64_t *flags; /* A byte a block, which the running code sets to 1. May be NULL. */
    size_t flag_words;
    uint64_t effort; /* Accesses and stretches so far: a clock that repeats exactly. */

    /* Of the current stretch. */
    uint32_t previous;
    uint32_t touched_count;
    uint32_t touched[SD_PATH_SLOTS];
    uint8_t counts[SD_PATH_SLOTS];
    uint64_t stores; /* A hash of them, which decide the crash states. */
    uint64_t signature;
    bool has_new_alias;

    uint8_t checks[SD_SIGNATURE_SLOTS];
};

void sd_feedback_begin(struct sd_feedback *feedback);

/* `place` identifies the instruction. */
void sd_feedback_access(struct sd_feedback *feedback, uint32_t place, uint64_t offset, size_t size,
                        bool writes);

void sd_feedback_alias(struct sd_feedback *feedback, uint32_t store, uint32_t load);

/* Adds the stretch to the discoveries. The result counts only what `kind` attends to. */
enum sd_novelty sd_feedback_end(struct sd_feedback *feedback, enum sd_phase phase);

/* Whether to crash the stretch that just ended: always at first, and ever more rarely as stretches
 * like it recur. */
bool sd_feedback_wants_crashes(struct sd_feedback *feedback, struct sd_random *random);

#endif
