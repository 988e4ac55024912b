#include "sim/mutants/mutants.h"

#include "sim/mutants/sites.h"

#include <assert.h>
#include <gelf.h>
#include <string.h>
#include <sys/mman.h>

const char *const sd_slip_names[SD_SLIP_COUNT] = {
    [SD_NEGATE] = "negate", [SD_SHIFT] = "shift", [SD_DROP] = "drop", [SD_SWAP] = "swap"};

/* No search could miss such a statement, and a slip in its condition only makes it object. */
static const char checks_and_messages[] =
    "assert BUG_ON WARN_ON WARN_ON_ONCE sundew_label printf fprintf puts printk pr_debug pr_info "
    "pr_warn pr_err";

struct sd_site sd_site_new(const struct sd_listing *listing, const struct sd_listed *where,
                           const struct sd_listed *first, uint32_t size, uint8_t **after,
                           struct sd_arena *arena)
{
    const uint8_t *code = sd_code_at(first->address);
    *after = sd_arena_copy(arena, code, size);
    return (struct sd_site){.file = &listing->files.items[where->file],
                            .token = where->token,
                            .patch = {.address = first->address,
                                      .size = size,
                                      .code_block = first->block,
                                      .before = sd_arena_copy(arena, code, size),
                                      .after = *after}};
}

/* ---- From sites to mutants ---- */

/* Equal for the copies of one mutant. */
static int compare_changes(const struct sd_site *a, const struct sd_site *b)
{
    if (a->file != b->file)
        return strcmp(a->file->path, b->file->path);
    if (a->token != b->token)
        return a->token < b->token ? -1 : 1;
    return (a->slip > b->slip) - (a->slip < b->slip);
}

static int compare_sites(const void *first, const void *second)
{
    const struct sd_site *a = first;
    const struct sd_site *b = second;
    int order = compare_changes(a, b);
    return order ? order
                 : (a->patch.address > b->patch.address) - (a->patch.address < b->patch.address);
}

/* Whether `tail` is the path, or what follows one of its slashes. */
static bool has_tail(const char *path, const char *tail, size_t length)
{
    size_t whole = strlen(path);
    return length <= whole && memcmp(path + whole - length, tail, length) == 0 &&
           (length == whole || path[whole - length - 1] == '/');
}

/* With as many folders as it takes to tell it from the others. */
static const char *short_path(const struct sd_listing *listing, const struct sd_listed_file *file)
{
    for (const char *tail = file->path + strlen(file->path); tail > file->path; tail--) {
        bool is_unique = tail[-1] == '/';
        for (size_t i = 0; is_unique && i < listing->files.count; i++)
            is_unique = &listing->files.items[i] == file ||
                        !has_tail(listing->files.items[i].path, tail, strlen(tail));
        if (is_unique)
            return tail;
    }
    return file->path;
}

/* The headers of Sundew and of the compiler are no part of the port. */
static bool is_own_file(const char *path)
{
    return !sd_starts_with(path, "/usr/include/") && !strstr(path, "/include/sundew/") &&
           !strstr(path, "/lib/clang/");
}

static bool is_logic(const struct sd_site *site)
{
    const struct sd_tokens *tokens = &site->file->tokens;
    uint32_t statement = tokens->all.items[site->token].statement;
    return is_own_file(site->file->path) &&
           !(statement && sd_token_is(tokens, tokens->statements.items[statement - 1].tokens.first,
                                      checks_and_messages));
}

static struct sd_code_mutant join(const struct sd_listing *listing, const struct sd_site *sites,
                                  size_t count, struct sd_arena *arena)
{
    const struct sd_token *token = &sites->file->tokens.all.items[sites->token];
    struct sd_patch *patches = SD_NEW(arena, struct sd_patch, count);
    for (size_t i = 0; i < count; i++)
        patches[i] = sites[i].patch;
    const char *name =
        sd_arena_format(arena, "%s:%u:%u:%s", sd_printable(arena, short_path(listing, sites->file)),
                        token->line, token->column, sd_slip_names[sites->slip]);
    return (struct sd_code_mutant){
        .name = name,
        .slip = sites->slip,
        .source = {.path = sd_arena_string(arena, sites->file->path), .line = token->line},
        .change = sites->change,
        .patches = patches,
        .patch_count = count};
}

static void list_left_out(const struct sd_listing *listing, struct sd_arena *arena,
                          struct sd_words *left_out)
{
    SD_EACH(file, listing->files) {
        const char *trouble = file->has_optimised_code ? "was compiled with -O" : file->trouble;
        if (trouble && is_own_file(file->path))
            SD_PUSH(*left_out,
                    sd_arena_format(arena, "%s %s", sd_printable(arena, short_path(listing, file)),
                                    trouble));
    }
}

void sd_mutants_find(struct sd_port *port, struct sd_arena *arena, struct sd_code_mutants *mutants,
                     struct sd_words *left_out)
{
    struct sd_listing listing;
    struct sd_sites sites = {0};
    sd_listing_read(&listing, port);
    sd_sites_in_expressions(&listing, arena, &sites);
    sd_sites_in_statements(&listing, sd_port_inlined(port), arena, &sites);
    if (sites.count > 0)
        qsort(sites.items, sites.count, sizeof *sites.items, compare_sites);
    for (size_t first = 0, end = 0; first < sites.count; first = end) {
        const struct sd_site *site = &sites.items[first];
        while (end < sites.count && compare_changes(site, &sites.items[end]) == 0)
            end++;
        if (is_logic(site) && !site->file->has_optimised_code) /* MUT1 */
            SD_PUSH(*mutants, join(&listing, site, end - first, arena));
    }
    list_left_out(&listing, arena, left_out);
    free(sites.items);
    sd_listing_free(&listing);
}

bool sd_mutant_matches(const struct sd_code_mutant *mutant, const char *pattern)
{
    while (sd_starts_with(pattern, "./"))
        pattern += strlen("./");
    size_t file_length = strcspn(pattern, ":");
    const char *wanted = pattern + file_length;
    const char *rest = strchr(mutant->name, ':');
    return has_tail(mutant->source.path, pattern, file_length) && sd_starts_with(rest, wanted) &&
           (rest[strlen(wanted)] == ':' || rest[strlen(wanted)] == '\0');
}

/* ---- Patching ---- */

static void write_to_file(struct sd_image *image, const struct sd_patch *patch,
                          const uint8_t *bytes)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(image->elf, i, &segment); i++) {
        uint64_t offset = patch->address - segment.p_vaddr;
        if (segment.p_type == PT_LOAD && patch->address >= segment.p_vaddr &&
            offset + patch->size <= segment.p_filesz)
            memcpy(image->file.items + segment.p_offset + offset, bytes, patch->size);
    }
}

static void write_patches(const struct sd_code_mutant *mutant, struct sd_image *image, bool applies)
{
    mprotect(sd_run.code, sd_run.code_size, PROT_READ | PROT_WRITE);
    for (size_t i = 0; i < mutant->patch_count; i++) {
        const struct sd_patch *patch = &mutant->patches[i];
        const uint8_t *bytes = applies ? patch->after : patch->before;
        uint8_t *code = sd_address(SD_IMAGE_START + patch->address);
        assert(memcmp(code, applies ? patch->before : patch->after, patch->size) == 0);
        memcpy(code, bytes, patch->size);
        write_to_file(image, patch, bytes);
    }
    mprotect(sd_run.code, sd_run.code_size, PROT_READ | PROT_EXEC);
}

void sd_mutant_apply(const struct sd_code_mutant *mutant, struct sd_image *image)
{
    write_patches(mutant, image, true);
}

void sd_mutant_revert(const struct sd_code_mutant *mutant, struct sd_image *image)
{
    write_patches(mutant, image, false);
}
