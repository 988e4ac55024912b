#include "sim/names/scopes.h"

#include "sim/machine/memory.h"

#include <dwarf.h>
#include <string.h>

void sd_debug_index_free(struct sd_debug_index *index)
{
    sd_digest_map_free(&index->variables);
    sd_digest_map_free(&index->structures);
    free(index->entries.items);
    dwarf_end(index->dwarf);
}

/* Each unit that uses a structure describes it again. */
static bool is_repeated(Dwarf_Die *a, Dwarf_Die *b)
{
    return dwarf_tag(a) == DW_TAG_structure_type &&
           sd_die_number(a, DW_AT_byte_size) == sd_die_number(b, DW_AT_byte_size) &&
           sd_die_number(a, DW_AT_decl_line) == sd_die_number(b, DW_AT_decl_line);
}

static void add_entry(struct sd_debug_index *index, struct sd_digest_map *map, Dwarf_Die *die)
{
    const char *name = dwarf_diename(die);
    if (!name || dwarf_hasattr(die, DW_AT_declaration))
        return;
    uint32_t position = sd_digest_map_get(map, sd_digest_string(name));
    if (position && index->entries.items) {
        struct sd_index_entry *entry = &index->entries.items[position - 1];
        entry->is_ambiguous = entry->is_ambiguous || !is_repeated(&entry->die, die);
        return;
    }
    SD_PUSH(index->entries, (struct sd_index_entry){.die = *die});
    sd_digest_map_put(map, sd_digest_string(name), (uint32_t)index->entries.count);
}

static void read_index(struct sd_debug_index *index)
{
    Dwarf_Die root;
    index->is_read = true;
    for (Dwarf_CU *unit = NULL; index->dwarf && dwarf_get_units(index->dwarf, unit, &unit, NULL,
                                                                NULL, &root, NULL) == 0;) {
        Dwarf_Die die;
        for (int ended = dwarf_child(&root, &die); !ended; ended = dwarf_siblingof(&die, &die)) {
            if (dwarf_tag(&die) == DW_TAG_structure_type)
                add_entry(index, &index->structures, &die);
            if (dwarf_tag(&die) == DW_TAG_variable && dwarf_hasattr(&die, DW_AT_external))
                add_entry(index, &index->variables, &die);
        }
    }
}

static bool find_entry(struct sd_debug_index *index, const struct sd_digest_map *map,
                       const char *name, Dwarf_Die *die)
{
    if (!index->is_read)
        read_index(index);
    uint32_t position = sd_digest_map_get(map, sd_digest_string(name));
    if (!position || !index->entries.items || index->entries.items[position - 1].is_ambiguous)
        return false;
    *die = index->entries.items[position - 1].die;
    return true;
}

bool sd_find_structure(struct sd_debug_index *index, const char *name, struct sd_type *type)
{
    Dwarf_Die die;
    if (!find_entry(index, &index->structures, name, &die))
        return false;
    *type = sd_type_at(die);
    return type->size > 0;
}

/* Clang writes no table of the units' addresses. */
static bool find_unit(Dwarf *dwarf, uint32_t address, Dwarf_Die *root)
{
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, root, NULL) == 0;) {
        if (dwarf_haspc(root, address) > 0)
            return true;
    }
    return false;
}

static bool find_scope_below(Dwarf_Die *parent, uint32_t address, Dwarf_Die *scope)
{
    Dwarf_Die die;
    for (int ended = dwarf_child(parent, &die); !ended; ended = dwarf_siblingof(&die, &die)) {
        int tag = dwarf_tag(&die);
        if (tag == DW_TAG_namespace && find_scope_below(&die, address, scope))
            return true;
        bool is_scope = tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block ||
                        tag == DW_TAG_inlined_subroutine;
        if (is_scope && dwarf_haspc(&die, address) > 0) {
            *scope = die;
            return true;
        }
    }
    return false;
}

void sd_scopes_find(struct sd_debug_index *index, uint32_t address, struct sd_scopes *scopes)
{
    scopes->address = address;
    scopes->count = find_unit(index->dwarf, address, scopes->items);
    while (scopes->count > 0 && scopes->count < SD_SCOPE_LIMIT &&
           find_scope_below(&SD_LAST(*scopes), address, &scopes->items[scopes->count]))
        scopes->count++;
    if (scopes->count < 2 || scopes->count == SD_SCOPE_LIMIT)
        scopes->count = 0;
}

static bool find_child(Dwarf_Die scope, const char *name, Dwarf_Die *die)
{
    for (int ended = dwarf_child(&scope, die); !ended; ended = dwarf_siblingof(die, die)) {
        int tag = dwarf_tag(die);
        const char *own =
            tag == DW_TAG_variable || tag == DW_TAG_formal_parameter ? dwarf_diename(die) : NULL;
        if (own && strcmp(own, name) == 0)
            return true;
    }
    return false;
}

static bool find_declaration(struct sd_debug_index *index, const struct sd_scopes *scopes,
                             size_t depth, const char *name, Dwarf_Die *die)
{
    while (depth-- > 1) {
        Dwarf_Die scope = scopes->items[depth];
        if (find_child(scope, name, die))
            return true;
        if (dwarf_tag(&scope) != DW_TAG_lexical_block)
            break;
    }
    return find_child(scopes->items[0], name, die) ||
           find_entry(index, &index->variables, name, die);
}

static bool read_expression(Dwarf_Die die, unsigned name, uint32_t address,
                            Dwarf_Attribute *attribute, Dwarf_Op **ops, size_t *count)
{
    return dwarf_attr(&die, name, attribute) &&
           dwarf_getlocation_addr(attribute, address, ops, count, 1) == 1 && *count > 0;
}

/* Reads the first operation of its location. */
static bool read_base(const struct sd_scopes *scopes, Dwarf_Attribute *attribute, Dwarf_Op *op,
                      struct sd_variable *variable)
{
    Dwarf_Attribute other;
    Dwarf_Op *ops;
    size_t count;
    variable->addend = op->number;
    if (op->atom == DW_OP_addr)
        return true;
    if (op->atom == DW_OP_addrx)
        return dwarf_getlocation_attr(attribute, op, &other) == 0 &&
               dwarf_formaddr(&other, &variable->addend) == 0;
    variable->has_register = true;
    if (op->atom == DW_OP_fbreg) {
        if (!read_expression(scopes->items[1], DW_AT_frame_base, scopes->address, &other, &ops,
                             &count))
            return false;
        variable->base = (unsigned)ops->atom - DW_OP_reg0;
    } else if (op->atom >= DW_OP_breg0) {
        variable->base = (unsigned)op->atom - DW_OP_breg0;
    } else {
        variable->base = (unsigned)op->atom - DW_OP_reg0;
        variable->addend = 0;
        variable->is_value = true;
    }
    return variable->base < SD_REGISTER_COUNT;
}

bool sd_find_variable(struct sd_debug_index *index, const struct sd_scopes *scopes, size_t depth,
                      const char *name, struct sd_variable *variable)
{
    Dwarf_Die die;
    Dwarf_Attribute attribute;
    Dwarf_Op *ops;
    size_t count;
    if (!find_declaration(index, scopes, depth, name, &die) ||
        !read_expression(die, DW_AT_location, scopes->address, &attribute, &ops, &count))
        return false;
    *variable = (struct sd_variable){.type = sd_type_of(&die)};
    if (!read_base(scopes, &attribute, ops, variable))
        return false;
    for (size_t i = 1; i < count; i++) {
        if (ops[i].atom == DW_OP_plus_uconst)
            variable->addend += ops[i].number;
        else if (ops[i].atom == DW_OP_stack_value)
            variable->is_value = true;
        else
            return false;
    }
    return true;
}

bool sd_variable_locate(const struct sd_variable *variable, const struct sd_live_frame *frame,
                        uint64_t *sum)
{
    if (!variable->has_register) {
        *sum = (uintptr_t)sd_address(SD_IMAGE_START) + variable->addend;
        return true;
    }
    *sum = frame->registers[variable->base] + variable->addend;
    return frame->known >> variable->base & 1;
}
