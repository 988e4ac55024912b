/* models/reference/looks.h: what one run of a check command has learnt of a crash tree.
 *
 * LOOK1  A command that is a function of its input does the same on every tree, and output, that
 *        gives the same answer to each of its looks. What cannot be seen counts as looked at. */
#ifndef SD_MODELS_REFERENCE_LOOKS_H
#define SD_MODELS_REFERENCE_LOOKS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum sd_look_kind {
    SD_LOOKS_UP,         /* Whether the name exists, its type and mode, and a symlink's target. */
    SD_LOOKS_AT_STATUS,  /* Also the size, the number of links and the age. */
    SD_LOOKS_AT_LISTING, /* The names and types in a directory. */
    SD_LOOKS_AT_BYTES,   /* A range as it was asked for, which may reach past the end. */
    SD_LOOKS_AT_OUTPUT   /* All of it. It has no path. */
};

struct sd_look {
    enum sd_look_kind kind;
    const char *path; /* In the tree as the command found it. It need not exist there. */
    uint64_t offset;
    uint64_t length; /* Their sum is at most INT64_MAX. */
};

/* In the order in which they were first taken. */
struct sd_looks {
    struct sd_look *items;
    size_t count;
    size_t capacity;
    bool is_everything; /* The list may lack something. */
    bool is_void;       /* The command did not run to its end, so the tree has not been judged. */
};

#endif
