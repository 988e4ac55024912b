/* sim/mutants/statements.c: drops statements, and swaps neighbours that store.
 *
 * A statement's instructions are changed only if they are *closed*: control enters at the first and
 * leaves after the last, and no temporary value crosses either end. */
#include "sim/mutants/sites.h"

#include <assert.h>
#include <string.h>

enum {
    NOP = 0x90,
    JUMP = 0xe9,
    JUMP_LENGTH = 5
};

/* Instructions from `first` up to `end`. */
struct stretch {
    const struct sd_listed *first;
    const struct sd_listed *end;
};

struct finder {
    const struct sd_listing *listing;
    const struct sd_inlined *inlined;
    struct sd_arena *arena;
    struct sd_sites *sites;
    struct stretch function;
};

/* One copy of a statement. */
struct statement {
    struct stretch code; /* Without a leading flag, so that a patch leaves that in place. */
    const struct sd_listed *where;
    const struct sd_simple_statement *source;
};

static const struct sd_listed_file *file_of(const struct finder *finder,
                                            const struct sd_listed *listed)
{
    return &finder->listing->files.items[listed->file];
}

static const struct sd_simple_statement *statement_of(const struct finder *finder,
                                                      const struct sd_listed *listed)
{
    if (listed->token == SD_NO_TOKEN)
        return NULL;
    const struct sd_tokens *tokens = &file_of(finder, listed)->tokens;
    uint32_t number = tokens->all.items[listed->token].statement;
    return number ? &tokens->statements.items[number - 1] : NULL;
}

static uint32_t size_of(struct stretch code)
{
    return code.end[-1].address + code.end[-1].length - code.first->address;
}

static bool holds(struct stretch code, const struct sd_listed *listed)
{
    return listed >= code.first && listed < code.end;
}

/* ---- Whether it is closed ---- */

static bool has_one_way_through(const struct finder *finder, struct stretch code)
{
    uint32_t size = size_of(code);
    for (const struct sd_listed *each = finder->function.first; each < finder->function.end;
         each++) {
        uint32_t offset = each->target - code.first->address;
        if (!holds(code, each)) {
            if (each->is_branch && offset > 0 && offset < size)
                return false;
        } else if (each->role == SD_CODE_FRAME ||
                   (each->is_branch && (!each->distance.size || offset > size)) ||
                   (each > code.first && each[-1].address + each[-1].length != each->address)) {
            return false;
        }
    }
    return true;
}

/* Unoptimised code keeps nothing in a register across a call or from one block to the next. */
static bool needs_register(const struct finder *finder, const struct sd_listed *from)
{
    uint64_t written = 0;
    for (; from < finder->function.end && !from->is_branch; from++) {
        if (from->reads & ~written)
            return true;
        if (from->role == SD_CODE_CALL || from->role == SD_CODE_STORE)
            break;
        written |= from->writes;
    }
    return false;
}

/* A variable is also written where it is declared. A spilled register is not. */
static bool leaves_a_spill(const struct finder *finder, struct stretch code,
                           const struct sd_listed *write)
{
    bool is_read = false;
    for (const struct sd_listed *each = finder->function.first; each < finder->function.end;
         each++) {
        if (each->slot != write->slot || holds(code, each))
            continue;
        if (each->writes_slot)
            return false;
        is_read = true;
    }
    return is_read;
}

static bool is_closed(const struct finder *finder, struct stretch code)
{
    for (const struct sd_listed *each = code.first; each < code.end; each++) {
        if (each->writes_slot && leaves_a_spill(finder, code, each))
            return false;
    }
    return has_one_way_through(finder, code) && !needs_register(finder, code.first) &&
           !needs_register(finder, code.end);
}

/* Its instructions must all be in the stretch. Those of an inlined call have their own lines. */
static bool is_whole(const struct finder *finder, const struct statement *statement)
{
    for (const struct sd_listed *each = finder->function.first; each < finder->function.end;
         each++) {
        if (!holds(statement->code, each) && each->role != SD_CODE_FLAG &&
            each->role != SD_CODE_JUMP && each->copy == statement->where->copy &&
            statement_of(finder, each) == statement->source)
            return false;
    }
    const struct sd_listed_file *file = file_of(finder, statement->where);
    uint32_t first = file->tokens.all.items[statement->source->tokens.first].line;
    uint32_t last = file->tokens.all.items[statement->source->tokens.last].line;
    SD_EACH(range, *finder->inlined) {
        if (range->source.line >= first && range->source.line <= last &&
            strcmp(range->source.path, file->path) == 0)
            return false;
    }
    return true;
}

/* ---- The changes ---- */

static const char *text_of(const struct finder *finder, const struct statement *statement)
{
    return sd_tokens_text(&file_of(finder, statement->where)->tokens, statement->source->tokens,
                          finder->arena);
}

static struct sd_site site_of(const struct finder *finder, const struct statement *statement,
                              uint32_t size, uint8_t **after)
{
    struct sd_site site = sd_site_new(finder->listing, statement->where, statement->code.first,
                                      size, after, finder->arena);
    site.token = statement->source->tokens.first;
    return site;
}

static void drop(struct finder *finder, const struct statement *statement)
{
    uint32_t size = size_of(statement->code);
    uint8_t *after;
    struct sd_site site = site_of(finder, statement, size, &after);
    site.slip = SD_DROP;
    site.change = sd_arena_format(finder->arena, "drop `%s`", text_of(finder, statement));
    memset(after, NOP, size);
    if (size >= JUMP_LENGTH) {
        uint32_t distance = size - JUMP_LENGTH;
        after[0] = JUMP;
        memcpy(after + 1, &distance, sizeof distance);
    }
    SD_PUSH(*finder->sites, site);
}

/* Copies the code to run at another address. Its jumps stay within it, and so as they are. */
static void move(struct stretch code, uint32_t address, uint8_t *to)
{
    memcpy(to, sd_code_at(code.first->address), size_of(code));
    for (const struct sd_listed *each = code.first; each < code.end; each++) {
        if (each->is_branch || !each->distance.size)
            continue;
        uint32_t offset = each->address - code.first->address;
        uint32_t distance = each->target - (address + offset + each->length);
        assert(each->distance.size == sizeof distance);
        memcpy(to + offset + each->distance.offset, &distance, sizeof distance);
    }
}

static bool stores(struct stretch code)
{
    for (const struct sd_listed *each = code.first; each < code.end; each++) {
        if (each->role == SD_CODE_STORE)
            return true;
    }
    return false;
}

static void swap(struct finder *finder, const struct statement *first, struct statement second)
{
    if (first->source + 1 != second.source || first->source->is_body ||
        first->source->tokens.last + 1 != second.source->tokens.first || !stores(first->code) ||
        !stores(second.code))
        return;
    if (second.code.first == first->code.end + 1 && first->code.end->role == SD_CODE_FLAG)
        second.code.first--;
    if (second.code.first != first->code.end)
        return;
    uint32_t size = size_of(second.code);
    uint8_t *after;
    struct sd_site site = site_of(finder, first, size_of(first->code) + size, &after);
    site.slip = SD_SWAP;
    site.change = sd_arena_format(finder->arena, "swap `%s` and `%s`", text_of(finder, first),
                                  text_of(finder, &second));
    move(second.code, site.patch.address, after);
    move(first->code, site.patch.address + size, after + size);
    SD_PUSH(*finder->sites, site);
}

/* ---- Finding them ---- */

/* Instructions without a line count if more of the statement follows. The jump that ends a body
 * may have its line, but is no part of it. */
static struct stretch measure(const struct finder *finder, const struct sd_listed *first)
{
    const struct sd_simple_statement *source = statement_of(finder, first);
    struct stretch code = {first, first + 1};
    for (const struct sd_listed *each = code.end; each < finder->function.end; each++) {
        if (each->token == SD_NO_TOKEN || each->role == SD_CODE_FLAG)
            continue;
        if (statement_of(finder, each) != source || each->copy != first->copy)
            break;
        if (each->role != SD_CODE_JUMP)
            code.end = each + 1;
    }
    /* But a macro may end in jumps that lead from its branches to its end. */
    for (struct stretch longer = code; !has_one_way_through(finder, longer); longer.end++) {
        if (longer.end == finder->function.end ||
            (longer.end->role != SD_CODE_FLAG && longer.end->role != SD_CODE_JUMP))
            break;
        if (has_one_way_through(finder, (struct stretch){first, longer.end + 1}))
            code.end = longer.end + 1;
    }
    return code;
}

static void search_function(struct finder *finder)
{
    struct statement previous = {0};
    for (const struct sd_listed *each = finder->function.first; each < finder->function.end;) {
        struct statement statement = {.where = each, .source = statement_of(finder, each)};
        if (each->role == SD_CODE_FLAG || !statement.source || !statement.source->is_expression) {
            each++;
            continue;
        }
        statement.code = measure(finder, each);
        each = statement.code.end;
        if (!is_closed(finder, statement.code) || !is_whole(finder, &statement))
            continue;
        drop(finder, &statement);
        if (previous.source && previous.where->file == statement.where->file)
            swap(finder, &previous, statement);
        previous = statement;
    }
}

void sd_sites_in_statements(const struct sd_listing *listing, const struct sd_inlined *inlined,
                            struct sd_arena *arena, struct sd_sites *sites)
{
    struct finder finder = {.listing = listing, .inlined = inlined, .arena = arena, .sites = sites};
    const struct sd_listed *code = listing->code.items;
    for (size_t first = 0, end = 0; first < listing->code.count; first = end) {
        while (end < listing->code.count && code[end].function == code[first].function)
            end++;
        finder.function = (struct stretch){code + first, code + end};
        search_function(&finder);
    }
}
