/* tests/support/recordings.h: made-up recordings of programs. They lie in the test's arena, and all
 * start from /a, of 1,024 bytes, and /d/b, of 700. */
#ifndef SD_TESTS_RECORDINGS_H
#define SD_TESTS_RECORDINGS_H

#include "base/digest.h"
#include "models/posix/states.h"
#include "tests/support/test.h"

enum {
    TINY_FILE_LIMIT = 2048 /* No random call makes a file larger. */
};

enum call_mix {
    MOSTLY_NAMES,
    MOSTLY_DATA,
    ALL_CALLS
};

/* Calls as in a workload, with "; " between them. */
struct sd_program recording_of(const char *calls);

/* So many calls, each of which succeeds. */
struct sd_program random_recording(uint64_t *seed, size_t count, enum call_mix mix);

const char *recording_text(const struct sd_program *program);

/* Of the paths, types, modes, contents and hard links. */
XXH128_hash_t digest_view(const struct sd_view *view);

/* The same, of what can be reached from the root. */
XXH128_hash_t digest_tree(const struct sd_tree *tree, struct sd_arena *arena);

/* Of a model that has been counted. The caller frees the items. */
struct sd_posix_variables list_all_variables(struct sd_posix *posix);

#endif
