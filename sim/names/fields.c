#include "sim/names/fields.h"

#include <inttypes.h>
#include <string.h>

enum {
    STRING_LIMIT = 24
};

static bool holds(int64_t start, uint64_t length, uint64_t offset, uint64_t size)
{
    uint64_t position = offset - (uint64_t)start;
    return position < length && size <= length - position;
}

static struct sd_object member_of(const struct sd_object *object, const struct sd_member *member,
                                  struct sd_arena *arena)
{
    struct sd_object part = *object;
    part.type = member->type;
    part.offset += (int64_t)member->offset;
    if (arena && member->name) {
        part.name = sd_arena_format(arena, "%s%s", object->prefix, member->name);
        part.prefix = sd_arena_format(arena, "%s.", part.name);
    }
    return part;
}

/* So that a subscript may follow. */
static const char *operand_of(const struct sd_object *object, struct sd_arena *arena)
{
    return *object->name == '*' ? sd_arena_format(arena, "(%s)", object->name) : object->name;
}

static struct sd_object element_of(const struct sd_object *object, const struct sd_type *type,
                                   uint64_t index, struct sd_arena *arena)
{
    struct sd_object part = *object;
    part.type = *type;
    part.offset += (int64_t)(index * type->size);
    if (arena) {
        part.name = sd_arena_format(arena, "%s[%" PRIu64 "]", operand_of(object, arena), index);
        part.prefix = sd_arena_format(arena, "%s.", part.name);
    }
    return part;
}

struct sd_object sd_object_narrow(struct sd_object object, uint64_t offset, uint64_t size,
                                  struct sd_arena *arena)
{
    if (!holds(object.offset, object.type.size, offset, size))
        return object;
    if (object.type.kind == SD_ARRAY_TYPE && !sd_type_is_bytes(&object.type)) {
        struct sd_type element = sd_type_within(&object.type);
        uint64_t position = offset - (uint64_t)object.offset;
        if (position % element.size + size > element.size)
            return object;
        return sd_object_narrow(element_of(&object, &element, position / element.size, arena),
                                offset, size, arena);
    }
    Dwarf_Die child;
    for (int ended = object.type.kind != SD_STRUCT_TYPE || dwarf_child(&object.type.die, &child);
         !ended; ended = dwarf_siblingof(&child, &child)) {
        struct sd_member member;
        if (!sd_member_read(&child, &member) || member.bits ||
            !holds(object.offset + (int64_t)member.offset, member.size, offset, size))
            continue;
        struct sd_object part =
            sd_object_narrow(member_of(&object, &member, arena), offset, size, arena);
        bool is_nameless = !member.name && part.type.die.addr == member.type.die.addr;
        return is_nameless ? object : part;
    }
    return object;
}

static const char *name_bytes(const struct sd_object *bytes, uint64_t offset, uint64_t size,
                              struct sd_arena *arena)
{
    uint64_t first = offset - (uint64_t)bytes->offset;
    if (size == 1)
        return sd_arena_format(arena, "%s[%" PRIu64 "]", operand_of(bytes, arena), first);
    return sd_arena_format(arena, "%s[%" PRIu64 "..%" PRIu64 "]", operand_of(bytes, arena), first,
                           first + size - 1);
}

/* Of an object that has no smaller part that holds the range. */
static const char *name_range(const struct sd_object *part, uint64_t offset, uint64_t size,
                              struct sd_arena *arena)
{
    bool starts_alike = (uint64_t)part->offset == offset;
    if (starts_alike && size == part->type.size)
        return part->name;
    if (sd_type_is_bytes(&part->type))
        return name_bytes(part, offset, size, arena);
    if (starts_alike && size > part->type.size)
        return sd_arena_format(arena, "%s and what follows", part->name);
    return sd_arena_format(arena, "part of %s", part->name);
}

const char *sd_object_name(const struct sd_object *object, uint64_t offset, uint64_t size,
                           struct sd_arena *arena)
{
    struct sd_object part = sd_object_narrow(*object, offset, size, arena);
    const char *name = name_range(&part, offset, size, arena);
    if (object->is_copy && size < part.type.size && !sd_type_is_bytes(&part.type))
        name = sd_arena_format(arena, "copy from %s", part.name);
    else if (object->is_copy)
        name = sd_arena_format(arena, "copy of %s", name);
    return sd_printable(arena, name);
}

/* ---- Values ---- */

static const char *number_text(const struct sd_type *type, uint64_t value, unsigned bits,
                               struct sd_arena *arena)
{
    const char *name = type->kind == SD_ENUM_TYPE ? sd_enumerator_name(type, value) : NULL;
    if (name)
        return sd_printable(arena, name);
    uint64_t negated = -value & ~UINT64_C(0) >> (64 - bits);
    /* A large one is more likely a pattern of bits, as on erased flash. */
    if (type->is_signed && value >> (bits - 1) && negated < 4096)
        return sd_arena_format(arena, "-%" PRIu64, negated);
    return sd_arena_format(arena, value < 10 ? "%" PRIu64 : "0x%" PRIx64, value);
}

/* NULL unless it is printable, with nothing but zeros after it. */
static const char *string_text(const sd_atom *bytes, size_t size, struct sd_arena *arena)
{
    char text[STRING_LIMIT + 1] = "";
    while (size > 0 && bytes[size - 1] == 0)
        size--;
    if (size == 0 || size > STRING_LIMIT)
        return NULL;
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] < ' ' || bytes[i] > '~')
            return NULL;
        text[i] = (char)bytes[i];
    }
    return sd_arena_format(arena, "\"%s\"", text);
}

static const char *run_text(const sd_atom *bytes, size_t size, struct sd_arena *arena)
{
    for (size_t i = 1; i < size; i++) {
        if (bytes[i] != bytes[0])
            return "";
    }
    return sd_arena_format(arena, "all 0x%02" PRIx32, bytes[0]);
}

static uint64_t value_of(const sd_atom *bytes, size_t size, bool is_big_endian)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)bytes[is_big_endian ? size - 1 - i : i] << 8 * i;
    return value;
}

static const char *value_text(const struct sd_type *type, const sd_atom *bytes, size_t size,
                              struct sd_arena *arena)
{
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] > UINT8_MAX)
            return "?";
    }
    bool may_be_string = size > SD_WORD || (size > 1 && sd_type_is_bytes(type));
    const char *string = may_be_string ? string_text(bytes, size, arena) : NULL;
    if (string)
        return string;
    if (size > SD_WORD)
        return run_text(bytes, size, arena);
    const struct sd_type *known = size == type->size ? type : &(const struct sd_type){0};
    return number_text(known, value_of(bytes, size, known->is_big_endian), 8 * (unsigned)size,
                       arena);
}

void sd_change_text(const struct sd_type *type, const struct sd_event *store, size_t first,
                    size_t size, struct sd_arena *arena, const char **before, const char **after)
{
    static const struct sd_type unknown;
    *before = value_text(type ? type : &unknown, store->before + first, size, arena);
    *after = value_text(type ? type : &unknown, store->after + first, size, arena);
    if (!**after)
        *before = "";
    else if (!**before)
        *before = "…";
}

/* ---- Changes ---- */

struct lister {
    const struct sd_event *store;
    struct sd_arena *arena;
    struct sd_field_changes *changes;
};

/* Bytes of the store, counted from its first. */
struct stretch {
    size_t first;
    size_t end;
};

static struct stretch overlap(const struct sd_event *store, int64_t offset, uint64_t size)
{
    int64_t first = SD_MAX(offset - (int64_t)store->offset, 0);
    int64_t end = SD_MIN(offset + (int64_t)size - (int64_t)store->offset, (int64_t)store->size);
    return first < end ? (struct stretch){(size_t)first, (size_t)end} : (struct stretch){0};
}

static bool is_changed(const struct sd_event *store, struct stretch bytes)
{
    return memcmp(store->before + bytes.first, store->after + bytes.first,
                  (bytes.end - bytes.first) * sizeof(sd_atom)) != 0;
}

static void list_leaf(const struct lister *lister, const struct sd_object *leaf,
                      struct stretch bytes)
{
    const struct sd_event *store = lister->store;
    if (sd_type_is_bytes(&leaf->type) && bytes.end - bytes.first > STRING_LIMIT) {
        while (store->before[bytes.first] == store->after[bytes.first])
            bytes.first++;
        while (store->before[bytes.end - 1] == store->after[bytes.end - 1])
            bytes.end--;
    }
    size_t size = bytes.end - bytes.first;
    struct sd_field_change change = {
        .name = sd_printable(lister->arena,
                             name_range(leaf, store->offset + bytes.first, size, lister->arena)),
        .offset = store->offset + bytes.first,
        .size = size};
    sd_change_text(&leaf->type, store, bytes.first, size, lister->arena, &change.before,
                   &change.after);
    SD_PUSH(*lister->changes, change);
}

static void list_bit_field(const struct lister *lister, const struct sd_object *field,
                           const struct sd_member *member, struct stretch bytes)
{
    const struct sd_event *store = lister->store;
    if (!member->name || bytes.end - bytes.first != member->size || member->size > SD_WORD)
        return;
    uint64_t mask = ~UINT64_C(0) >> (64 - member->bits);
    uint64_t before =
        value_of(store->before + bytes.first, member->size, false) >> member->first_bit & mask;
    uint64_t after =
        value_of(store->after + bytes.first, member->size, false) >> member->first_bit & mask;
    if (before != after)
        SD_PUSH(*lister->changes,
                (struct sd_field_change){
                    .name = sd_printable(lister->arena, field->name),
                    .offset = (uint64_t)field->offset,
                    .size = member->size,
                    .before = number_text(&field->type, before, member->bits, lister->arena),
                    .after = number_text(&field->type, after, member->bits, lister->arena)});
}

static void list_object(const struct lister *lister, const struct sd_object *object);

static void list_members(const struct lister *lister, const struct sd_object *object)
{
    Dwarf_Die parent = object->type.die;
    Dwarf_Die child;
    for (int ended = dwarf_child(&parent, &child); !ended;
         ended = dwarf_siblingof(&child, &child)) {
        struct sd_member member;
        if (!sd_member_read(&child, &member))
            continue;
        struct stretch bytes =
            overlap(lister->store, object->offset + (int64_t)member.offset, member.size);
        if (!is_changed(lister->store, bytes))
            continue;
        struct sd_object part = member_of(object, &member, lister->arena);
        if (member.bits)
            list_bit_field(lister, &part, &member, bytes);
        else if (member.name || member.type.kind == SD_STRUCT_TYPE)
            list_object(lister, &part);
    }
}

static void list_elements(const struct lister *lister, const struct sd_object *object,
                          struct stretch bytes)
{
    const struct sd_event *store = lister->store;
    struct sd_type type = sd_type_within(&object->type);
    uint64_t skipped = store->offset - (uint64_t)object->offset;
    for (uint64_t i = (skipped + bytes.first) / type.size; i * type.size < skipped + bytes.end;
         i++) {
        if (!is_changed(store,
                        overlap(store, object->offset + (int64_t)(i * type.size), type.size)))
            continue;
        struct sd_object element = element_of(object, &type, i, lister->arena);
        list_object(lister, &element);
    }
}

static void list_object(const struct lister *lister, const struct sd_object *object)
{
    struct stretch bytes = overlap(lister->store, object->offset, object->type.size);
    if (!is_changed(lister->store, bytes))
        return;
    if (object->type.kind == SD_STRUCT_TYPE)
        list_members(lister, object);
    else if (object->type.kind == SD_ARRAY_TYPE && !sd_type_is_bytes(&object->type))
        list_elements(lister, object, bytes);
    else
        list_leaf(lister, object, bytes);
}

void sd_object_list_changes(const struct sd_object *object, const struct sd_event *store,
                            struct sd_arena *arena, struct sd_field_changes *changes)
{
    list_object(&(struct lister){.store = store, .arena = arena, .changes = changes}, object);
}
