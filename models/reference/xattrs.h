/* models/reference/xattrs.h: the extended attributes of one file.
 *
 * They form an immutable list, sorted by name, so trees share it. NULL is the empty one. */
#ifndef SD_MODELS_REFERENCE_XATTRS_H
#define SD_MODELS_REFERENCE_XATTRS_H

#include "base/alloc.h"

#include <stdbool.h>
#include <stdint.h>

/* Only these are modelled. A port's others, such as security labels, are its own business. */
#define SD_XATTR_PREFIX "user."

/* Linux's. */
enum {
    SD_XATTR_NAME_LIMIT = 255,
    SD_XATTR_SIZE_LIMIT = 65536
};

struct sd_xattr {
    const char *name;
    const uint8_t *value;
    size_t size;
    const struct sd_xattr *next;
};

const struct sd_xattr *sd_xattr_find(const struct sd_xattr *list, const char *name);

/* Whether the two have the same value. NULL stands for an absent one. */
bool sd_xattr_equals(const struct sd_xattr *a, const struct sd_xattr *b);

/* The first name under which the lists differ, or NULL. */
const char *sd_xattrs_differ(const struct sd_xattr *a, const struct sd_xattr *b);

/* These return new lists, which may share the end of the old one. They copy what they add. */
const struct sd_xattr *sd_xattrs_with(const struct sd_xattr *list, struct sd_xattr added,
                                      struct sd_arena *arena);
const struct sd_xattr *sd_xattrs_without(const struct sd_xattr *list, const char *name,
                                         struct sd_arena *arena);

/* It shares nothing. */
const struct sd_xattr *sd_xattrs_copy(const struct sd_xattr *list, struct sd_arena *arena);

#endif
