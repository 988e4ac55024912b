#include "models/reference/xattrs.h"

#include <string.h>

const struct sd_xattr *sd_xattr_find(const struct sd_xattr *list, const char *name)
{
    while (list && strcmp(list->name, name) != 0)
        list = list->next;
    return list;
}

bool sd_xattr_equals(const struct sd_xattr *a, const struct sd_xattr *b)
{
    if (!a || !b)
        return a == b;
    return a->size == b->size && (a->size == 0 || memcmp(a->value, b->value, a->size) == 0);
}

const char *sd_xattrs_differ(const struct sd_xattr *a, const struct sd_xattr *b)
{
    for (; a != b; a = a->next, b = b->next) {
        if (!a || !b)
            return a ? a->name : b->name;
        int order = strcmp(a->name, b->name);
        if (order != 0 || !sd_xattr_equals(a, b))
            return order < 0 ? a->name : b->name;
    }
    return NULL;
}

static struct sd_xattr *copy_one(struct sd_xattr xattr, struct sd_arena *arena)
{
    xattr.name = sd_arena_string(arena, xattr.name);
    xattr.value = sd_arena_copy(arena, xattr.value, xattr.size);
    return sd_arena_copy(arena, &xattr, sizeof xattr);
}

/* Puts `added`, which may be NULL, in the place of that name. */
static const struct sd_xattr *replace(const struct sd_xattr *list, const char *name,
                                      struct sd_xattr *added, struct sd_arena *arena)
{
    const struct sd_xattr *result = NULL;
    const struct sd_xattr **link = &result;
    for (; list && strcmp(list->name, name) < 0; list = list->next) {
        struct sd_xattr *kept = sd_arena_copy(arena, list, sizeof *list);
        *link = kept;
        link = &kept->next;
    }
    if (added) {
        *link = added;
        link = &added->next;
    }
    *link = list && strcmp(list->name, name) == 0 ? list->next : list;
    return result;
}

const struct sd_xattr *sd_xattrs_with(const struct sd_xattr *list, struct sd_xattr added,
                                      struct sd_arena *arena)
{
    return replace(list, added.name, copy_one(added, arena), arena);
}

const struct sd_xattr *sd_xattrs_without(const struct sd_xattr *list, const char *name,
                                         struct sd_arena *arena)
{
    return replace(list, name, NULL, arena);
}

const struct sd_xattr *sd_xattrs_copy(const struct sd_xattr *list, struct sd_arena *arena)
{
    const struct sd_xattr *result = NULL;
    for (const struct sd_xattr **link = &result; list; list = list->next) {
        struct sd_xattr *copy = copy_one(*list, arena);
        *link = copy;
        link = &copy->next;
    }
    return result;
}
