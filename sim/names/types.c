#include "sim/names/types.h"

#include "base/text.h"

#include <dwarf.h>
#include <string.h>

enum {
    ALIAS_LIMIT = 32
};

uint64_t sd_die_number(Dwarf_Die *die, unsigned attribute)
{
    Dwarf_Attribute found;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr_integrate(die, attribute, &found), &value) == 0 ? value : 0;
}

static bool follow_type(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) != NULL;
}

static bool is_alias(int tag)
{
    return tag == DW_TAG_typedef || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type ||
           tag == DW_TAG_restrict_type || tag == DW_TAG_atomic_type;
}

/* The length of one dimension, or 0 if it is unknown. False if there is no such dimension. */
static bool find_length(Dwarf_Die array, unsigned dimension, uint64_t *length)
{
    Dwarf_Die range;
    for (int ended = dwarf_child(&array, &range); !ended; ended = dwarf_siblingof(&range, &range)) {
        if (dwarf_tag(&range) == DW_TAG_subrange_type && dimension-- == 0) {
            *length = sd_die_number(&range, DW_AT_count);
            return true;
        }
    }
    return false;
}

static struct sd_type array_at(Dwarf_Die die, unsigned dimension)
{
    struct sd_type type = {.kind = SD_ARRAY_TYPE, .die = die, .dimension = dimension};
    uint64_t length;
    if (find_length(die, dimension, &length))
        type.size = length * sd_type_within(&type).size;
    return type;
}

static enum sd_type_kind kind_of(Dwarf_Die *die)
{
    switch (dwarf_tag(die)) {
    case DW_TAG_base_type:
        return sd_die_number(die, DW_AT_encoding) == DW_ATE_float ? SD_FLOAT_TYPE : SD_INTEGER_TYPE;
    case DW_TAG_enumeration_type:
        return SD_ENUM_TYPE;
    case DW_TAG_pointer_type:
        return SD_POINTER_TYPE;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
        return SD_STRUCT_TYPE;
    case DW_TAG_union_type:
        return SD_UNION_TYPE;
    default:
        return SD_OPAQUE_TYPE;
    }
}

struct sd_type sd_type_at(Dwarf_Die die)
{
    bool is_big_endian = false;
    for (int i = 0; i < ALIAS_LIMIT && is_alias(dwarf_tag(&die)); i++) {
        const char *name = dwarf_diename(&die);
        is_big_endian = is_big_endian || (name && sd_starts_with(name, "__be"));
        if (!follow_type(&die, &die))
            return (struct sd_type){0};
    }
    if (dwarf_tag(&die) == DW_TAG_array_type)
        return array_at(die, 0);
    if (dwarf_hasattr(&die, DW_AT_declaration))
        return (struct sd_type){0};
    enum sd_type_kind kind = kind_of(&die);
    return (struct sd_type){.kind = kind,
                            .die = die,
                            .size = kind == SD_POINTER_TYPE ? sizeof(void *)
                                                            : sd_die_number(&die, DW_AT_byte_size),
                            .is_signed = sd_die_number(&die, DW_AT_encoding) == DW_ATE_signed,
                            .is_big_endian = is_big_endian};
}

struct sd_type sd_type_of(Dwarf_Die *owner)
{
    Dwarf_Die die;
    return follow_type(owner, &die) ? sd_type_at(die) : (struct sd_type){0};
}

struct sd_type sd_type_within(const struct sd_type *type)
{
    Dwarf_Die die = type->die;
    uint64_t length;
    if (type->kind == SD_ARRAY_TYPE && find_length(die, type->dimension + 1, &length))
        return array_at(die, type->dimension + 1);
    return sd_type_of(&die);
}

bool sd_member_read(Dwarf_Die *child, struct sd_member *member)
{
    int tag = dwarf_tag(child);
    if ((tag != DW_TAG_member && tag != DW_TAG_inheritance) ||
        dwarf_hasattr(child, DW_AT_declaration) || dwarf_hasattr(child, DW_AT_virtuality))
        return false;
    *member = (struct sd_member){.name = dwarf_diename(child),
                                 .type = sd_type_of(child),
                                 .offset = sd_die_number(child, DW_AT_data_member_location),
                                 .bits = (unsigned)sd_die_number(child, DW_AT_bit_size)};
    member->size = member->type.size;
    if (member->bits == 0)
        return true;
    uint64_t bit = 8 * member->offset + sd_die_number(child, DW_AT_data_bit_offset);
    /* The older form counts from the top of the storage unit. */
    if (dwarf_hasattr(child, DW_AT_bit_offset))
        bit += 8 * sd_die_number(child, DW_AT_byte_size) - sd_die_number(child, DW_AT_bit_offset) -
               member->bits;
    member->offset = bit / 8;
    member->first_bit = (unsigned)(bit % 8);
    member->size = (member->first_bit + member->bits + 7) / 8;
    return true;
}

bool sd_member_find(const struct sd_type *type, const char *name, struct sd_member *member)
{
    if (type->kind != SD_STRUCT_TYPE && type->kind != SD_UNION_TYPE)
        return false;
    Dwarf_Die parent = type->die;
    Dwarf_Die child;
    for (int ended = dwarf_child(&parent, &child); !ended;
         ended = dwarf_siblingof(&child, &child)) {
        struct sd_member own;
        if (!sd_member_read(&child, &own))
            continue;
        if (own.name && strcmp(own.name, name) == 0) {
            *member = own;
            return true;
        }
        if (!own.name && sd_member_find(&own.type, name, member)) {
            member->offset += own.offset;
            return true;
        }
    }
    return false;
}

bool sd_type_is_bytes(const struct sd_type *type)
{
    if (type->kind != SD_ARRAY_TYPE)
        return false;
    struct sd_type element = sd_type_within(type);
    return element.kind == SD_INTEGER_TYPE && element.size == 1;
}

const char *sd_enumerator_name(const struct sd_type *type, uint64_t value)
{
    Dwarf_Die parent = type->die;
    Dwarf_Die child;
    for (int ended = dwarf_child(&parent, &child); !ended;
         ended = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) == DW_TAG_enumerator &&
            sd_die_number(&child, DW_AT_const_value) == value)
            return dwarf_diename(&child);
    }
    return NULL;
}
