#include "sim/mutants/listing.h"

#include "base/file.h"
#include "sim/machine/imports.h"

#include <Zydis/Zydis.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <string.h>

static const char *const storing_imports[] = {"__sd_store1_noabort",
                                              "__sd_store2_noabort",
                                              "__sd_store4_noabort",
                                              "__sd_store8_noabort",
                                              "__sd_store16_noabort",
                                              "__sd_storeN_noabort",
                                              "memcpy",
                                              "memmove",
                                              "memset",
                                              "strcpy",
                                              "strncpy",
                                              "sundew_copy_nt",
                                              "sundew_set_nt",
                                              "sundew_store16",
                                              "sundew_write",
                                              "sundew_write_fua",
                                              "sundew_erase"};

/* Of the line table. It holds up to the next one's address. */
struct row {
    uint32_t address;
    uint32_t line;
    uint32_t column;
    bool is_optimised;
};

struct reader {
    struct sd_listing *listing;
    struct sd_port *port;
    ZydisDecoder decoder;
    SD_VEC(struct row) rows;
    size_t row;
    uint32_t function;
    const char *path; /* The last that was looked up, */
    uint32_t file;    /* and its file. */
    uintptr_t storing[2 * SD_COUNT(storing_imports)];
};

/* ---- Places ---- */

/* Clang describes a function's calls only when it optimises. */
static bool is_optimised(Dwarf_Die *unit)
{
    Dwarf_Die die;
    for (int ended = dwarf_child(unit, &die); !ended; ended = dwarf_siblingof(&die, &die)) {
        if (dwarf_hasattr(&die, DW_AT_call_all_calls))
            return true;
    }
    return false;
}

static void read_unit(struct reader *reader, Dwarf_Die *unit)
{
    Dwarf_Lines *lines;
    size_t count;
    if (dwarf_getsrclines(unit, &lines, &count) != 0)
        return;
    bool optimised = is_optimised(unit);
    for (size_t i = 0; i < count; i++) {
        Dwarf_Line *row = dwarf_onesrcline(lines, i);
        Dwarf_Addr address;
        int line;
        int column;
        bool end;
        if (dwarf_lineaddr(row, &address) != 0 || dwarf_lineno(row, &line) != 0 ||
            dwarf_linecol(row, &column) != 0 || dwarf_lineendsequence(row, &end) != 0 || end)
            continue;
        if (reader->rows.count > 0 && SD_LAST(reader->rows).address == address)
            reader->rows.count--;
        SD_PUSH(reader->rows, (struct row){.address = (uint32_t)address,
                                           .line = (uint32_t)line,
                                           .column = (uint32_t)column,
                                           .is_optimised = optimised});
    }
}

static int compare_rows(const void *a, const void *b)
{
    const struct row *left = a;
    const struct row *right = b;
    return (left->address > right->address) - (left->address < right->address);
}

static void read_rows(struct reader *reader)
{
    Dwarf *dwarf = dwarf_begin_elf(reader->port->image.elf, DWARF_C_READ, NULL);
    Dwarf_Die die;
    SD_PUSH(reader->rows, (struct row){0});
    for (Dwarf_CU *unit = NULL;
         dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, NULL, &die, NULL) == 0;)
        read_unit(reader, &die);
    dwarf_end(dwarf);
    qsort(reader->rows.items, reader->rows.count, sizeof *reader->rows.items, compare_rows);
}

static struct sd_listed_file *find_file(struct reader *reader, const char *path)
{
    struct sd_listing *listing = reader->listing;
    if (path != reader->path) {
        reader->path = path;
        reader->file = 0;
        while (reader->file < listing->files.count &&
               strcmp(listing->files.items[reader->file].path, path) != 0)
            reader->file++;
    }
    if (reader->file == listing->files.count) {
        struct sd_listed_file file = {.path = path};
        struct sd_error ignored;
        char *text;
        if (sd_read_text(path, &listing->arena, &text, &ignored) == SD_OK)
            sd_tokens_read(&file.tokens, text);
        else
            file.trouble = "cannot be read";
        SD_PUSH(listing->files, file);
    }
    return &listing->files.items[reader->file];
}

static void place(struct reader *reader, struct sd_listed *listed)
{
    while (reader->row + 1 < reader->rows.count &&
           reader->rows.items[reader->row + 1].address <= listed->address)
        reader->row++;
    const struct row *row = &reader->rows.items[reader->row];
    const char *path = row->line ? sd_port_source(reader->port, listed->address).path : NULL;
    listed->token = SD_NO_TOKEN;
    if (!path)
        return;
    struct sd_listed_file *file = find_file(reader, path);
    file->has_optimised_code |= row->is_optimised;
    if (row->is_optimised || row->column == 0 || file->trouble)
        return;
    listed->file = reader->file;
    listed->token = sd_token_at(&file->tokens, row->line, row->column);
    if (listed->token == SD_NO_TOKEN)
        file->trouble = "has changed since it was compiled";
}

/* ---- Instructions ---- */

struct decoded {
    ZydisDecodedInstruction whole;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

static bool decode(const struct reader *reader, uint32_t address, struct decoded *decoded)
{
    uint64_t size = reader->port->image.size;
    return address < size &&
           ZYAN_SUCCESS(ZydisDecoderDecodeFull(&reader->decoder, sd_code_at(address),
                                               size - address, &decoded->whole, decoded->operands));
}

static void note_fields(const ZydisDecodedInstruction *whole, struct sd_listed *listed)
{
    const struct sd_code_field constant = {whole->raw.imm[0].offset, whole->raw.imm[0].size / 8};
    uint32_t end = listed->address + whole->length;
    listed->length = whole->length;
    if (whole->raw.imm[0].is_relative) {
        listed->distance = constant;
        listed->target = end + (uint32_t)whole->raw.imm[0].value.s;
        return;
    }
    listed->constant = constant;
    if (whole->attributes & ZYDIS_ATTRIB_IS_RELATIVE) {
        listed->distance = (struct sd_code_field){whole->raw.disp.offset, whole->raw.disp.size / 8};
        listed->target = end + (uint32_t)whole->raw.disp.value;
    }
}

static bool holds_frame(ZydisRegister name)
{
    return name == ZYDIS_REGISTER_RBP || name == ZYDIS_REGISTER_RSP || name == ZYDIS_REGISTER_RBX;
}

static uint64_t bit_of(ZydisRegister name)
{
    name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    if (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_GPR64 && !holds_frame(name))
        return UINT64_C(1) << ZydisRegisterGetId(name);
    if (ZydisRegisterGetClass(name) == ZYDIS_REGCLASS_ZMM)
        return UINT64_C(1) << (16 + ZydisRegisterGetId(name));
    return 0;
}

static void note_operands(const struct decoded *decoded, struct sd_listed *listed)
{
    ZydisMnemonic mnemonic = decoded->whole.mnemonic;
    const ZydisDecodedOperand *operands = decoded->operands;
    for (size_t i = 0; i < decoded->whole.operand_count; i++) {
        const ZydisDecodedOperand *operand = &operands[i];
        bool writes = operand->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER) {
            if (operand->actions & ZYDIS_OPERAND_ACTION_MASK_READ)
                listed->reads |= bit_of(operand->reg.value);
            if (writes)
                listed->writes |= bit_of(operand->reg.value);
        } else if (operand->type == ZYDIS_OPERAND_TYPE_MEMORY) {
            listed->reads |= bit_of(operand->mem.base) | bit_of(operand->mem.index);
            listed->has_memory_operand = true;
            if (holds_frame(operand->mem.base) && i < decoded->whole.operand_count_visible) {
                listed->slot = operand->mem.disp.value * 256 + operand->mem.base;
                listed->writes_slot = writes;
            }
        }
    }
    /* Neither needs the value: Sundew saves rdi around its hooks. */
    bool clears = (mnemonic == ZYDIS_MNEMONIC_XOR || mnemonic == ZYDIS_MNEMONIC_XORPS) &&
                  operands[0].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                  operands[1].type == ZYDIS_OPERAND_TYPE_REGISTER &&
                  operands[0].reg.value == operands[1].reg.value;
    if (clears || mnemonic == ZYDIS_MNEMONIC_PUSH)
        listed->reads = 0;
}

/* An import is called through its slot, or through a stub that jumps through it. */
static bool calls_a_store(const struct reader *reader, const struct decoded *call,
                          const struct sd_listed *listed)
{
    struct sd_listed through = *listed;
    if (call->whole.raw.imm[0].is_relative) {
        struct decoded stub;
        through = (struct sd_listed){.address = listed->target};
        if (!decode(reader, through.address, &stub) || stub.whole.mnemonic != ZYDIS_MNEMONIC_JMP)
            return false;
        note_fields(&stub.whole, &through);
    }
    uintptr_t function;
    if (!through.distance.size || through.target + sizeof function > reader->port->image.size)
        return false;
    memcpy(&function, sd_code_at(through.target), sizeof function);
    for (size_t i = 0; i < SD_COUNT(reader->storing); i++) {
        if (function && reader->storing[i] == function)
            return true;
    }
    return false;
}

/* Its opcode ends in the condition: 7x, or 0F and then 4x, 8x or 9x. */
static bool has_condition(const ZydisDecodedInstruction *whole)
{
    unsigned group = whole->opcode >> 4;
    if (whole->encoding != ZYDIS_INSTRUCTION_ENCODING_LEGACY)
        return false;
    if (whole->opcode_map == ZYDIS_OPCODE_MAP_0F)
        return group == 4 || group == 8 || group == 9;
    return whole->opcode_map == ZYDIS_OPCODE_MAP_DEFAULT && group == 7;
}

static enum sd_role_in_code role_of(const struct reader *reader, const struct decoded *decoded,
                                    const struct sd_listed *listed)
{
    const struct sd_code_block *block = &reader->port->image.blocks.items[listed->block];
    const ZydisDecodedInstruction *whole = &decoded->whole;
    if (listed->address == block->start)
        return SD_CODE_FLAG;
    /* The compiler's jumps end a block. Those of Sundew's checks lie within one. */
    if (has_condition(whole) &&
        (!listed->is_branch || listed->address + whole->length == block->end))
        return SD_CODE_CHOICE;
    switch (whole->mnemonic) {
    case ZYDIS_MNEMONIC_RET:
        return SD_CODE_FRAME;
    case ZYDIS_MNEMONIC_PUSH:
        return whole->opcode == 0x55 && whole->length == 1 ? SD_CODE_FRAME : SD_CODE_OTHER;
    case ZYDIS_MNEMONIC_JMP:
        return SD_CODE_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return calls_a_store(reader, decoded, listed) ? SD_CODE_STORE : SD_CODE_CALL;
    case ZYDIS_MNEMONIC_MOVNTI:
    case ZYDIS_MNEMONIC_MOVNTDQ:
        return SD_CODE_STORE;
    case ZYDIS_MNEMONIC_CMP:
        return SD_CODE_COMPARE;
    case ZYDIS_MNEMONIC_TEST:
        return whole->operand_width == 8 && whole->raw.imm[0].value.u == 1 ? SD_CODE_TEST
                                                                           : SD_CODE_COMPARE;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
        if (listed->constant.size && listed->writes)
            return SD_CODE_ADD;
        return whole->mnemonic == ZYDIS_MNEMONIC_SUB ? SD_CODE_COMPARE : SD_CODE_OTHER;
    default:
        return SD_CODE_OTHER;
    }
}

static void list_block(struct reader *reader, uint32_t index)
{
    const struct sd_code_block *block = &reader->port->image.blocks.items[index];
    struct decoded decoded;
    const ZydisDecodedInstruction *whole = &decoded.whole;
    for (uint32_t address = block->start; address < block->end && decode(reader, address, &decoded);
         address += whole->length) {
        struct sd_listed listed = {.address = address,
                                   .block = index,
                                   .is_branch = whole->meta.category == ZYDIS_CATEGORY_COND_BR ||
                                                whole->meta.category == ZYDIS_CATEGORY_UNCOND_BR,
                                   .sets_flags = whole->cpu_flags &&
                                                 whole->cpu_flags->modified & ZYDIS_CPUFLAG_ZF};
        note_fields(whole, &listed);
        note_operands(&decoded, &listed);
        listed.role = role_of(reader, &decoded, &listed);
        if (listed.role == SD_CODE_CHOICE)
            listed.opcode =
                (listed.is_branch ? listed.distance.offset : whole->raw.modrm.offset) - 1;
        if (listed.role == SD_CODE_FRAME && whole->mnemonic == ZYDIS_MNEMONIC_PUSH)
            reader->function = address;
        listed.function = listed.copy = reader->function;
        place(reader, &listed);
        SD_PUSH(reader->listing->code, listed);
    }
}

/* Functions go by their address, so inlined calls count down from the largest number. */
static void note_copies(struct sd_listing *listing, struct sd_port *port)
{
    const struct sd_inlined *inlined = sd_port_inlined(port);
    SD_EACH(range, *inlined) {
        size_t low = 0;
        for (size_t high = listing->code.count; low < high;) {
            size_t middle = (low + high) / 2;
            if (listing->code.items[middle].address < range->start)
                low = middle + 1;
            else
                high = middle;
        }
        for (; low < listing->code.count && listing->code.items[low].address < range->end; low++)
            listing->code.items[low].copy = UINT32_MAX - range->call;
    }
}

void sd_listing_read(struct sd_listing *listing, struct sd_port *port)
{
    *listing = (struct sd_listing){0};
    struct reader reader = {.listing = listing, .port = port};
    ZydisDecoderInit(&reader.decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    for (size_t i = 0; i < SD_COUNT(reader.storing); i++)
        reader.storing[i] = sd_import_find(storing_imports[i / 2], i % 2);
    read_rows(&reader);
    for (uint32_t i = 0; i < port->image.blocks.count; i++) {
        if (port->image.blocks.items[i].flag)
            list_block(&reader, i);
    }
    free(reader.rows.items);
    note_copies(listing, port);
    SD_EACH(listed, listing->code) {
        if (listed->token != SD_NO_TOKEN && listing->files.items[listed->file].trouble)
            listed->token = SD_NO_TOKEN;
    }
}

void sd_listing_free(struct sd_listing *listing)
{
    SD_EACH(file, listing->files)
        sd_tokens_free(&file->tokens);
    free(listing->files.items);
    free(listing->code.items);
    sd_arena_free(&listing->arena);
}
