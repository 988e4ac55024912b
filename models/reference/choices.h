/* models/reference/choices.h: what the rows of calls/ use to choose arguments for the fuzzer. It
 * looks at the tree, so that calls name what exists, and offsets that matter. */
#ifndef SD_MODELS_REFERENCE_CHOICES_H
#define SD_MODELS_REFERENCE_CHOICES_H

#include "base/random.h"
#include "models/reference/domain.h"
#include "models/reference/tree.h"

/* Only fill names it, so the probe can always free space by deleting it. */
#define SD_FILLER_PATH "/filler"

/* Sets of types. */
enum {
    SD_FILES = 1 << SUNDEW_FILE,
    SD_DIRECTORIES = 1 << SUNDEW_DIRECTORY,
    SD_NON_DIRECTORIES = SD_FILES | 1 << SUNDEW_SYMLINK,
    SD_ANY_TYPE = SD_NON_DIRECTORIES | SD_DIRECTORIES
};

struct sd_choices {
    struct sd_random *random;
    const struct sd_tree *tree;
    struct sd_arena *arena;
    const struct sd_words *actions; /* The port's background actions. */
    const struct sd_domain *domain; /* Of a subject that has no tree, */
    const struct sd_calls *earlier; /* and the calls so far. */
    uint32_t recent;                /* The node that the last call acted on, which is favoured. */
    uint64_t odds;                  /* Each number is chosen anew one time in so many. */
};

static inline uint64_t sd_choose_below(struct sd_choices *choices, uint64_t limit)
{
    return sd_random_below(choices->random, limit);
}

static inline bool sd_chooses_anew(struct sd_choices *choices)
{
    return sd_one_in(choices->random, choices->odds);
}

/* The node that the call acts on or has made, or else the root. */
uint32_t sd_node_of_call(const struct sd_tree *tree, const struct sd_call *call);

/* These two give NULL if there is none. */
const char *sd_choose_old_path(struct sd_choices *choices, unsigned types);
const char *sd_choose_old_descriptor(struct sd_choices *choices);

/* Most likely a free name. */
const char *sd_choose_new_path(struct sd_choices *choices);

/* An SD_ARG_FILE. False if there is none. */
bool sd_choose_file_among(struct sd_choices *choices, struct sd_call *call, unsigned types);

/* Within or near the call's file. */
uint64_t sd_choose_offset(struct sd_choices *choices, const struct sd_call *call);

/* These serve as a row's choose_names or choose_numbers. */
bool sd_choose_new_name(struct sd_choices *choices, struct sd_call *call);
bool sd_choose_regular_file(struct sd_choices *choices, struct sd_call *call);
void sd_choose_range(struct sd_choices *choices, struct sd_call *call);
void sd_choose_range_and_keep_size(struct sd_choices *choices, struct sd_call *call);

#endif
