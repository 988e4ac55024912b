#include "oracle/compare.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

/* One file in the port's tree and at both ends of an allowed range. */
struct trio {
    const struct sd_entry *found;
    const struct sd_entry *old;
    const struct sd_entry *new;
    const struct sd_versions *versions; /* Or NULL. */
};

/* A byte of the port's tree. */
struct cursor {
    size_t entry;
    uint64_t offset;
};

static struct trio trio_at(const struct sd_view *found, const struct sd_expected *expected,
                           size_t i)
{
    const struct sd_view *old = expected->torn_from.items ? &expected->torn_from : &expected->view;
    return (struct trio){&found->items[i], &old->items[i], &expected->view.items[i],
                         expected->versions ? &expected->versions[i] : NULL};
}

static struct sd_difference compare_names(const struct sd_view *found,
                                          const struct sd_view *expected)
{
    for (size_t i = 0; i < found->count || i < expected->count; i++) {
        int order = 1;
        if (i == expected->count)
            order = -1;
        else if (i < found->count)
            order = sd_path_compare(found->items[i].path, expected->items[i].path);
        if (order > 0)
            return (struct sd_difference){.kind = SD_MISSING, .path = expected->items[i].path};
        if (order < 0)
            return (struct sd_difference){.kind = SD_EXTRA, .path = found->items[i].path};
    }
    return (struct sd_difference){0};
}

static bool time_fits(uint32_t found, uint32_t old, uint32_t new)
{
    return found == old || found == new || old == 0 || new == 0;
}

static struct sd_difference compare_attributes(const struct sd_view *view, struct trio file,
                                               const struct sd_contract *contract)
{
    const struct sd_attributes *found = &file.found->attributes;
    const struct sd_attributes *old = &file.old->attributes;
    const struct sd_attributes *new = &file.new->attributes;
    uint64_t size = file.found->content.size;
    const struct {
        enum sd_difference_kind kind;
        bool fits;
        uint64_t expected;
        uint64_t found;
    } checks[] = {
        {SD_WRONG_TYPE, found->type == new->type, new->type, found->type},
        {SD_WRONG_IDENTITY, file.found->first_link == file.new->first_link, file.new->first_link,
         file.found->first_link},
        {SD_WRONG_SIZE,
         size >= SD_MIN(file.old->content.size, file.new->content.size) &&
             size <= SD_MAX(file.old->content.size, file.new->content.size),
         file.new->content.size, size},
        {SD_WRONG_LINKS, found->links == 0 || found->links == new->links, new->links, found->links},
        {SD_WRONG_MODE, !contract->compare_modes || found->mode == new->mode, new->mode,
         found->mode},
        {SD_WRONG_MTIME,
         !contract->compare_times || time_fits(found->mtime, old->mtime, new->mtime), new->mtime,
         found->mtime},
        {SD_WRONG_CTIME,
         !contract->compare_times || time_fits(found->ctime, old->ctime, new->ctime), new->ctime,
         found->ctime},
    };
    for (size_t i = 0; i < SD_COUNT(checks); i++) {
        if (!checks[i].fits)
            return (struct sd_difference){
                .kind = checks[i].kind,
                .path = file.found->path,
                .other_path =
                    view->items[SD_MIN(file.found->first_link, file.new->first_link)].path,
                .expected = checks[i].expected,
                .found = checks[i].found};
    }
    return (struct sd_difference){0};
}

/* They never tear. */
static struct sd_difference compare_xattrs(struct trio file)
{
    const char *name = sd_xattrs_differ(file.found->xattrs, file.new->xattrs);
    if (!name)
        return (struct sd_difference){0};
    struct sd_difference difference = {
        .kind = SD_WRONG_XATTR, .path = file.found->path, .xattr = name};
    if (!sd_xattr_find(file.found->xattrs, name))
        difference.kind = SD_MISSING_XATTR;
    else if (!sd_xattr_find(file.new->xattrs, name))
        difference.kind = SD_EXTRA_XATTR;
    return difference;
}

struct sd_difference sd_compare_structure(const struct sd_view *found,
                                          const struct sd_expected *expected,
                                          const struct sd_contract *contract)
{
    struct sd_difference difference = compare_names(found, &expected->view);
    for (size_t i = 0; i < found->count && difference.kind == SD_SAME; i++)
        difference = compare_attributes(found, trio_at(found, expected, i), contract);
    for (size_t i = 0; i < found->count && difference.kind == SD_SAME; i++)
        difference = compare_xattrs(trio_at(found, expected, i));
    return difference;
}

static bool page_equals(const struct sd_content *found, const struct sd_content *expected,
                        uint64_t start)
{
    uint64_t end = SD_MIN(start + SD_PAGE, found->size);
    const struct sd_page *page = &found->pages[start / SD_PAGE];
    if (!page->atoms && start >= expected->size)
        return !page->bytes;
    if (page->atoms || end > expected->size)
        return false;
    const uint8_t *bytes = expected->pages[start / SD_PAGE].bytes;
    return page->bytes == bytes ||
           (page->bytes && bytes && memcmp(page->bytes, bytes, end - start) == 0);
}

static bool page_fits(struct trio file, uint64_t start)
{
    const struct sd_content *found = &file.found->content;
    if (!file.versions)
        return page_equals(found, &file.new->content, start) ||
               page_equals(found, &file.old->content, start);
    SD_EACH(version, *file.versions) {
        if (page_equals(found, version, start))
            return true;
    }
    return false;
}

static struct sd_byte_set allowed_bytes(struct trio file, uint64_t offset)
{
    struct sd_byte_set values = {0};
    for (size_t i = 0; file.versions && i < file.versions->count; i++)
        sd_byte_set_add(&values, sd_content_at(&file.versions->items[i], offset));
    if (!file.versions) {
        sd_byte_set_add(&values, sd_content_at(&file.old->content, offset));
        sd_byte_set_add(&values, sd_content_at(&file.new->content, offset));
    }
    return values;
}

static bool byte_fits(struct trio file, uint64_t offset, struct sd_space *space)
{
    sd_atom found = sd_content_at(&file.found->content, offset);
    if (found ==
        sd_content_at(file.versions ? &SD_LAST(*file.versions) : &file.new->content, offset))
        return true;
    struct sd_byte_set values = allowed_bytes(file, offset);
    return sd_space_among(space, found, &values);
}

/* The page's bytes from `offset` on, up to which *end is lowered. */
static const uint8_t *plain_bytes(const struct sd_content *content, uint64_t offset, uint64_t *end)
{
    static const uint8_t zeros[SD_PAGE];
    if (offset >= content->size)
        return zeros;
    *end = SD_MIN(*end, content->size);
    const uint8_t *bytes = content->pages[offset / SD_PAGE].bytes;
    return bytes ? bytes + offset % SD_PAGE : zeros;
}

/* Whether each live option of the symbol's cell holds old or new bytes, from that symbol to the
 * cell's end. Returns how many of the `limit` atoms that settles. */
static size_t count_fitting_cell(const sd_atom *atoms, const uint8_t *old, const uint8_t *new,
                                 size_t limit, struct sd_space *space)
{
    const struct sd_cell *cell = sd_space_cell(sd_space_owner(space, *atoms), *atoms);
    if (!cell) {
        sd_atom value = sd_space_value(space, *atoms);
        return value == *old || value == *new;
    }
    if (sd_cell_has_torn_values(cell))
        return 0;
    size_t skipped = *atoms % SD_LINE - cell->offset % SD_LINE;
    size_t count = 1;
    while (count < SD_MIN(limit, cell->size - skipped) && atoms[count] == *atoms + count)
        count++;
    for (uint32_t option = 0; option < cell->option_count; option++) {
        const sd_atom *bytes = cell->options[option].bytes + skipped;
        for (size_t i = 0; cell->options[option].live && i < count; i++)
            count = bytes[i] == old[i] || bytes[i] == new[i] ? count : i;
    }
    return count;
}

/* A shortcut: passes bytes of one page that are surely old or new. It may stop before any. */
static uint64_t skip_fitting(struct trio file, uint64_t offset, struct sd_space *space)
{
    const struct sd_page *page = &file.found->content.pages[offset / SD_PAGE];
    uint64_t end = offset - offset % SD_PAGE + SD_PAGE;
    const uint8_t *found = plain_bytes(&file.found->content, offset, &end);
    const uint8_t *old =
        plain_bytes(file.versions ? file.versions->items : &file.old->content, offset, &end);
    const uint8_t *new =
        plain_bytes(file.versions ? &SD_LAST(*file.versions) : &file.new->content, offset, &end);
    const sd_atom *atoms = page->atoms ? page->atoms + offset % SD_PAGE : NULL;
    size_t done = 0;
    for (size_t step = 1; step > 0 && done < end - offset; done += step) {
        size_t left = end - offset - done;
        sd_atom atom = atoms ? atoms[done] : found[done];
        if (!atoms && left >= SD_WORD &&
            (memcmp(found + done, new + done, SD_WORD) == 0 ||
             memcmp(found + done, old + done, SD_WORD) == 0))
            step = SD_WORD;
        else if (atom < SD_FIRST_SYMBOL)
            step = atom == old[done] || atom == new[done];
        else
            step = count_fitting_cell(atoms + done, old + done, new + done, left, space);
    }
    return offset + done;
}

/* Moves to the next byte that is wrong in some live state. The structures must be equal. */
static bool find_doubt(const struct sd_view *found, const struct sd_expected *expected,
                       struct sd_space *space, struct cursor *at)
{
    for (; at->entry < found->count; at->entry++, at->offset = 0) {
        struct trio file = trio_at(found, expected, at->entry);
        const struct sd_content *content = &file.found->content;
        while (at->offset < content->size) {
            uint64_t next = at->offset % SD_PAGE == 0 && page_fits(file, at->offset)
                                ? at->offset + SD_PAGE
                                : skip_fitting(file, at->offset, space);
            if (next > at->offset)
                at->offset = next;
            else if (byte_fits(file, at->offset, space))
                at->offset++;
            else
                return true;
        }
    }
    return false;
}

/* The atom's value if it is the same in every live state; otherwise some symbol. */
static sd_atom certain_value(struct sd_space *space, sd_atom atom)
{
    sd_atom value = atom;
    while (value >= SD_FIRST_SYMBOL)
        value = sd_space_value(space, value);
    struct sd_byte_set only = {0};
    sd_byte_set_add(&only, value);
    return sd_space_among(space, atom, &only) ? value : atom;
}

struct sd_difference sd_compare(const struct sd_view *found, const struct sd_expected *expected,
                                const struct sd_contract *contract, struct sd_space *space)
{
    struct sd_difference difference = sd_compare_structure(found, expected, contract);
    struct cursor at = {0};
    for (; difference.kind == SD_SAME && find_doubt(found, expected, space, &at); at.offset++) {
        struct trio file = trio_at(found, expected, at.entry);
        sd_atom value = certain_value(space, sd_content_at(&file.found->content, at.offset));
        if (value < SD_FIRST_SYMBOL)
            difference =
                (struct sd_difference){.kind = SD_WRONG_BYTE,
                                       .path = file.found->path,
                                       .offset = at.offset,
                                       .expected = sd_content_at(&file.new->content, at.offset),
                                       .found = value};
    }
    return difference;
}

struct search {
    const struct sd_view *found;
    struct sd_allowed allowed;
    const struct sd_contract *contract;
    struct sd_space *space;
};

static bool escape_from(const struct search *search, size_t candidate);

/* Tries each way to make the atom wrong for this candidate, and then to escape the later ones. */
static bool escape_by(const struct search *search, size_t candidate, sd_atom atom,
                      const struct sd_byte_set *values)
{
    if (atom < SD_FIRST_SYMBOL)
        return !sd_byte_set_has(values, atom) && escape_from(search, candidate + 1);
    struct sd_atoms alternatives = {0};
    sd_space_alternatives(search->space, atom, &alternatives);
    size_t mark = sd_space_mark(search->space);
    bool escaped = false;
    for (size_t i = 0; i < alternatives.count && !escaped; i++) {
        sd_space_narrow(search->space, atom, alternatives.items[i]);
        escaped = escape_by(search, candidate, alternatives.items[i], values);
        if (!escaped)
            sd_space_undo(search->space, mark);
    }
    free(alternatives.items);
    return escaped;
}

/* Narrows the space to states that match no candidate from this one on, if there are any. */
static bool escape_from(const struct search *search, size_t candidate)
{
    if (candidate == search->allowed.count)
        return true;
    const struct sd_expected *expected = &search->allowed.items[candidate];
    if (sd_compare_structure(search->found, expected, search->contract).kind != SD_SAME)
        return escape_from(search, candidate + 1);
    for (struct cursor at = {0}; find_doubt(search->found, expected, search->space, &at);
         at.offset++) {
        struct trio file = trio_at(search->found, expected, at.entry);
        sd_atom atom = sd_content_at(&file.found->content, at.offset);
        struct sd_byte_set values = allowed_bytes(file, at.offset);
        if (escape_by(search, candidate, atom, &values))
            return true;
        if (certain_value(search->space, atom) < SD_FIRST_SYMBOL)
            break; /* That tried every state. */
    }
    return false;
}

bool sd_surely_matches(const struct sd_view *found, const struct sd_expected *expected,
                       const struct sd_contract *contract, struct sd_space *space)
{
    return sd_compare_structure(found, expected, contract).kind == SD_SAME &&
           !find_doubt(found, expected, space, &(struct cursor){0});
}

bool sd_find_violation(const struct sd_view *found, struct sd_allowed allowed,
                       const struct sd_contract *contract, struct sd_space *space)
{
    for (size_t i = allowed.count; i-- > 0;) {
        if (sd_surely_matches(found, &allowed.items[i], contract, space))
            return false;
    }
    return escape_from(&(struct search){found, allowed, contract, space}, 0);
}

static const char *type_name(uint64_t type)
{
    if (type == SUNDEW_FILE)
        return "file";
    return type == SUNDEW_DIRECTORY ? "directory" : "symlink";
}

const char *sd_difference_name(enum sd_difference_kind kind)
{
    static const char *const names[] = {
        [SD_SAME] = "same",
        [SD_MISSING] = "missing",
        [SD_EXTRA] = "extra",
        [SD_WRONG_TYPE] = "type",
        [SD_WRONG_SIZE] = "size",
        [SD_WRONG_IDENTITY] = "identity",
        [SD_WRONG_LINKS] = "links",
        [SD_WRONG_MODE] = "mode",
        [SD_WRONG_MTIME] = "mtime",
        [SD_WRONG_CTIME] = "ctime",
        [SD_WRONG_BYTE] = "byte",
        [SD_MISSING_XATTR] = "missing-xattr",
        [SD_EXTRA_XATTR] = "extra-xattr",
        [SD_WRONG_XATTR] = "xattr",
    };
    assert(kind < SD_COUNT(names) && names[kind]);
    return names[kind];
}

char *sd_difference_text(struct sd_arena *arena, const struct sd_difference *difference)
{
    static const char *const numbers[] = {[SD_WRONG_SIZE] = "size",
                                          [SD_WRONG_LINKS] = "link count",
                                          [SD_WRONG_MTIME] = "mtime",
                                          [SD_WRONG_CTIME] = "ctime"};
    if (difference->kind == SD_SAME)
        return sd_arena_string(arena, "");
    const char *path = sd_quoted(arena, difference->path);
    uint64_t found = difference->found;
    uint64_t expected = difference->expected;
    switch (difference->kind) {
    case SD_MISSING:
        return sd_arena_format(arena, "%s is missing", path);
    case SD_EXTRA:
        return sd_arena_format(arena, "%s exists", path);
    case SD_WRONG_TYPE:
        return sd_arena_format(arena, "%s is a %s, not a %s", path, type_name(found),
                               type_name(expected));
    case SD_WRONG_IDENTITY:
        return sd_arena_format(arena, "%s is %sthe same file as %s", path,
                               found < expected ? "" : "not ",
                               sd_quoted(arena, difference->other_path));
    case SD_MISSING_XATTR:
        return sd_arena_format(arena, "%s lacks the attribute %s", path,
                               sd_quoted(arena, difference->xattr));
    case SD_EXTRA_XATTR:
        return sd_arena_format(arena, "%s has the attribute %s", path,
                               sd_quoted(arena, difference->xattr));
    case SD_WRONG_XATTR:
        return sd_arena_format(arena, "the attribute %s of %s has the wrong value",
                               sd_quoted(arena, difference->xattr), path);
    case SD_WRONG_MODE:
        return sd_arena_format(arena, "%s has mode %" PRIo64 ", not %" PRIo64, path, found,
                               expected);
    case SD_WRONG_BYTE:
        return sd_arena_format(arena, "byte %" PRIu64 " of %s is 0x%02" PRIx64 ", not 0x%02" PRIx64,
                               difference->offset, path, found, expected);
    default:
        return sd_arena_format(arena, "%s has %s %" PRIu64 ", not %" PRIu64, path,
                               numbers[difference->kind], found, expected);
    }
}
