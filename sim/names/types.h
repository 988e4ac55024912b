/* sim/names/types.h: C's types, as debug information describes them. */
#ifndef SD_SIM_NAMES_TYPES_H
#define SD_SIM_NAMES_TYPES_H

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

enum sd_type_kind {
    SD_OPAQUE_TYPE, /* void, a function, or a structure that is only declared. */
    SD_INTEGER_TYPE,
    SD_ENUM_TYPE,
    SD_FLOAT_TYPE,
    SD_POINTER_TYPE,
    SD_ARRAY_TYPE,
    SD_STRUCT_TYPE,
    SD_UNION_TYPE
};

/* Without its typedefs and qualifiers. It lasts as long as its debug information is open. */
struct sd_type {
    enum sd_type_kind kind;
    Dwarf_Die die;
    uint64_t size;      /* 0 if it is unknown, as of a flexible array. */
    unsigned dimension; /* Of an array: how many of the DIE's have been subscripted. */
    bool is_signed;
    bool is_big_endian; /* By a typedef such as __be32. */
};

struct sd_member {
    const char *name; /* NULL for an anonymous structure or union, and for a base class. */
    struct sd_type type;
    uint64_t offset;
    uint64_t size;
    unsigned first_bit; /* Of a bit field: within the byte at `offset`. */
    unsigned bits;      /* 0 unless it is one. */
};

struct sd_type sd_type_at(Dwarf_Die die);

/* The type of a variable or a member. */
struct sd_type sd_type_of(Dwarf_Die *owner);

/* What a pointer points to, or an array holds. */
struct sd_type sd_type_within(const struct sd_type *type);

/* False if that child of a structure or union takes no room in it. */
bool sd_member_read(Dwarf_Die *child, struct sd_member *member);

/* Looks into anonymous members too. */
bool sd_member_find(const struct sd_type *type, const char *name, struct sd_member *member);

/* Whether it is an array of bytes. */
bool sd_type_is_bytes(const struct sd_type *type);

/* The name of an enumeration's value, or NULL. */
const char *sd_enumerator_name(const struct sd_type *type, uint64_t value);

/* An attribute that is a constant, or 0. */
uint64_t sd_die_number(Dwarf_Die *die, unsigned attribute);

#endif
