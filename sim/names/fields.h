/* sim/names/fields.h: names the parts of an object on the device, and words their values. */
#ifndef SD_SIM_NAMES_FIELDS_H
#define SD_SIM_NAMES_FIELDS_H

#include "base/text.h"
#include "models/devices/event.h"
#include "sim/names/types.h"

/* Something with a type, and the expression that denotes it. */
struct sd_object {
    const char *name;   /* Such as "*inode". */
    const char *prefix; /* Of its members' names, such as "inode->". */
    struct sd_type type;
    int64_t offset; /* On the device. A copy of a part may begin before it. */
    bool is_copy;   /* The name is that of the variable from which the bytes come. */
};

/* The innermost part that holds the whole range, or else the object itself. It enters no union,
 * since nothing says which member is meant, and no array of bytes. `arena` may be NULL, which
 * leaves the names as they are. */
struct sd_object sd_object_narrow(struct sd_object object, uint64_t offset, uint64_t size,
                                  struct sd_arena *arena);

/* What the range is called, such as "inode->size", "entry->name[8..11]" or "copy of header". */
const char *sd_object_name(const struct sd_object *object, uint64_t offset, uint64_t size,
                           struct sd_arena *arena);

struct sd_field_change {
    const char *name; /* It begins with the object's prefix. */
    uint64_t offset;
    uint64_t size;
    const char *before; /* Both are "" if they are too long to show. */
    const char *after;
};

struct sd_field_changes {
    struct sd_field_change *items;
    size_t count;
    size_t capacity;
};

/* Appends the fields that the store changes, in ascending order. */
void sd_object_list_changes(const struct sd_object *object, const struct sd_event *store,
                            struct sd_arena *arena, struct sd_field_changes *changes);

/* Words the old and the new value of the store's bytes from `first` on, each as a number, an
 * enumerator or a string. Both are "" if the new one is too long to show. `type` may be NULL. */
void sd_change_text(const struct sd_type *type, const struct sd_event *store, size_t first,
                    size_t size, struct sd_arena *arena, const char **before, const char **after);

#endif
