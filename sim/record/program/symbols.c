#include "sim/record/program/symbols.h"

#include <dwarf.h>
#include <string.h>
#include <xxhash.h>

enum {
    OWN_FRAME_LIMIT = 8,
    NAME_LIMIT = 80
};

struct sd_symbol {
    const char *module;
    uint64_t offset;
    const char *function;
    const char *lines[2]; /* The second is where the first was inlined. */
};

void sd_symbols_free(struct sd_symbols *symbols)
{
    free(symbols->known.items);
    sd_map_free(&symbols->index);
}

static const char *last_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static bool starts_with_any(const char *text, const char *const *prefixes)
{
    while (*prefixes && !sd_starts_with(text, *prefixes))
        prefixes++;
    return *prefixes != NULL;
}

bool sd_is_runtime(const char *module)
{
    return starts_with_any(last_name(module),
                           (const char *const[]){"libc.so", "libc-", "libpthread", "libstdc++",
                                                 "libc++", "libasan", "ld-", "[vdso", NULL});
}

static bool is_of_the_system(const char *path)
{
    return starts_with_any(path, (const char *const[]){"/usr/include/", "/usr/lib", "/lib",
                                                       "/usr/bin/../", "/rustc/", NULL});
}

/* Of a nested C++ name, such as _ZN7leveldb2DB4OpenE..., the parts; of any other, all. */
static const char *plain_name(const char *name, struct sd_arena *arena)
{
    struct sd_text text = {0};
    const char *rest = sd_starts_with(name, "_Z") ? name + 2 + strspn(name + 2, "NKL") : "";
    for (bool is_nested = true; is_nested && *rest >= '1' && *rest <= '9';) {
        char *part;
        size_t length = strtoul(rest, &part, 10);
        length = strnlen(part, length);
        if (!sd_starts_with(part, "_GLOBAL__N"))
            sd_text_add(&text, "%s%.*s", text.count ? "::" : "", (int)length, part);
        rest = part + length;
        is_nested = name[2] == 'N';
    }
    const char *whole = text.count ? text.items : name;
    const char *kept = sd_printable(
        arena, sd_arena_substring(arena, whole, SD_MIN(strcspn(whole, ".@"), (size_t)NAME_LIMIT)));
    free(text.items);
    return kept;
}

/* Not every compiler writes the table of ranges that dwfl_module_addrdie needs. */
static Dwarf_Die *unit_of(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = NULL;
    while ((unit = dwfl_module_nextcu(module, unit, bias)) &&
           dwarf_haspc(unit, address - *bias) <= 0)
        continue;
    return unit;
}

/* Returns whether the line is the program's own. */
static bool add_line(struct sd_symbol *symbol, const char *file, uint64_t line,
                     struct sd_arena *arena)
{
    if (!file || line == 0 || is_of_the_system(file) || symbol->lines[1])
        return false;
    symbol->lines[symbol->lines[0] != NULL] = sd_printable(
        arena, sd_arena_format(arena, "%s:%llu", last_name(file), (unsigned long long)line));
    return true;
}

static uint64_t number_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(die, name, &attribute), &number);
    return number;
}

static void find_lines(struct sd_symbol *symbol, Dwarf_Die *unit, Dwarf_Addr address,
                       struct sd_arena *arena)
{
    Dwarf_Line *row = dwarf_getsrc_die(unit, address);
    Dwarf_Files *files;
    int line = 0;
    if (!row || dwarf_lineno(row, &line) != 0 || dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return;
    const char *file = dwarf_linesrc(row, NULL, NULL);
    Dwarf_Die *innermost = NULL;
    Dwarf_Die *scopes = NULL;
    int count = dwarf_getscopes(unit, address, &innermost) > 0
                    ? dwarf_getscopes_die(innermost, &scopes)
                    : 0;
    for (int i = 0; i < count; i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
        const char *name = dwarf_diename(&scopes[i]);
        if (add_line(symbol, file, (uint64_t)line, arena) && !symbol->lines[1] && name)
            symbol->function = plain_name(name, arena);
        file = dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL);
        line = (int)number_of(&scopes[i], DW_AT_call_line);
    }
    add_line(symbol, file, (uint64_t)line, arena);
    free(innermost);
    free(scopes);
}

static void look_up(struct sd_symbol *symbol, Dwfl_Module *module, Dwarf_Addr address,
                    struct sd_arena *arena)
{
    GElf_Sym entry;
    GElf_Off offset;
    Dwarf_Addr bias;
    const char *name = dwfl_module_addrinfo(module, address, &offset, &entry, NULL, NULL, NULL);
    if (name && offset < entry.st_size)
        symbol->function = plain_name(name, arena);
    Dwarf_Die *unit = unit_of(module, address, &bias);
    if (unit)
        find_lines(symbol, unit, address - bias, arena);
}

static const struct sd_symbol *symbol_at(struct sd_symbols *symbols, Dwfl_Module *module,
                                         const char *path, Dwarf_Addr start, Dwarf_Addr address)
{
    uint64_t key = XXH3_64bits_withSeed(path, strlen(path), address - start);
    for (uint32_t known; (known = sd_map_get(&symbols->index, key)); key++) {
        const struct sd_symbol *symbol = symbols->known.items[known - 1];
        if (symbol->offset == address - start && strcmp(symbol->module, path) == 0)
            return symbol;
    }
    struct sd_symbol *symbol = SD_NEW(symbols->arena, struct sd_symbol, 1);
    symbol->module = sd_arena_string(symbols->arena, path);
    symbol->offset = address - start;
    look_up(symbol, module, address, symbols->arena);
    SD_PUSH(symbols->known, symbol);
    sd_map_put(&symbols->index, key, (uint32_t)symbols->known.count);
    return symbol;
}

bool sd_site_parts_add(struct sd_site_parts *parts, struct sd_symbols *symbols, Dwfl_Module *module,
                       Dwarf_Addr address)
{
    Dwarf_Addr start;
    const char *path = dwfl_module_info(module, NULL, &start, NULL, NULL, NULL, NULL, NULL);
    if (sd_is_runtime(path))
        return true;
    const struct sd_symbol *symbol = symbol_at(symbols, module, path, start, address);
    if (is_of_the_system(path) && strstr(last_name(path), ".so")) {
        if (parts->own_count == 0 && symbol->function)
            parts->entry = symbol->function;
        return true;
    }
    if (symbol->lines[0] && !parts->lines[0])
        parts->function_of_line = symbol->function;
    for (size_t i = 0; i < 2 && symbol->lines[i] && !parts->lines[1]; i++)
        parts->lines[parts->lines[0] != NULL] = symbol->lines[i];
    if (symbol->function && strcmp(symbol->function, "_start") != 0 && !parts->functions[1])
        parts->functions[parts->functions[0] != NULL] = symbol->function;
    return !parts->lines[1] && ++parts->own_count < OWN_FRAME_LIMIT;
}

const char *sd_site_parts_text(const struct sd_site_parts *parts, struct sd_arena *arena)
{
    struct sd_text text = {0};
    const char *function = parts->lines[0] ? parts->function_of_line : parts->functions[0];
    const char *caller = parts->lines[0] ? parts->lines[1] : parts->functions[1];
    if (!parts->lines[0] && !function)
        return parts->entry ? sd_arena_format(arena, "in %s", parts->entry) : NULL;
    sd_text_add(&text, "%s", parts->lines[0] ? parts->lines[0] : "");
    if (function)
        sd_text_add(&text, "%sin %s", text.count ? " " : "", function);
    if (parts->entry)
        sd_text_add(&text, " (%s)", parts->entry);
    if (caller)
        sd_text_add(&text, ", from %s", caller);
    return sd_text_finish(&text, arena);
}
