#include "oracle/repaired.h"

#include "oracle/unordered.h"

#include <string.h>

struct inspection {
    const struct sd_view *found;
    struct sd_allowed history;
    const struct sd_words *paths;
    enum sd_kind kind;
    struct sd_space *space;
    struct sd_arena *arena;
    struct sd_past past;
    struct sd_excerpt *room_end;
    bool *has_loose_name; /* By node: it has lost a name that the device may still hold. */
    struct sd_problem problem;
};

#define OBJECT(inspection, ...)                                                                    \
    ((inspection)->problem = sd_problem((inspection)->arena, (inspection)->kind, __VA_ARGS__),     \
     false)

static bool is_settled(const struct inspection *inspection, const struct sd_naming *naming)
{
    return naming->until == SIZE_MAX &&
           naming->from <= sd_synced_at(&inspection->history, naming->name.directory) &&
           sd_was_synced(&inspection->history, naming->name.node) &&
           !inspection->has_loose_name[naming->name.node];
}

/* The page of `found`, with the first version's byte wherever the versions differ. */
static struct sd_page mask_page(const struct sd_content *found, struct sd_versions versions,
                                uint64_t start, struct sd_arena *arena)
{
    bool is_shared = true;
    SD_EACH(version, versions)
        is_shared = is_shared && version->pages[start / SD_PAGE].bytes ==
                                     versions.items->pages[start / SD_PAGE].bytes;
    if (is_shared)
        return found->pages[start / SD_PAGE];
    sd_atom *atoms = SD_NEW(arena, sd_atom, SD_PAGE);
    for (uint64_t offset = start; offset < start + SD_PAGE; offset++) {
        sd_atom first = sd_content_at(versions.items, offset);
        bool has_changed = false;
        SD_EACH(version, versions)
            has_changed = has_changed || sd_content_at(version, offset) != first;
        atoms[offset - start] = has_changed ? first : sd_content_at(found, offset);
    }
    return (struct sd_page){.atoms = atoms};
}

/* R2: makes the two equal in all that is not promised. */
static void mask_contents(struct sd_content *found, struct sd_content *wanted,
                          struct sd_versions versions, struct sd_arena *arena)
{
    *wanted = versions.items[0];
    if (versions.count == 1)
        return;
    SD_EACH(version, versions)
        wanted->size = SD_MIN(wanted->size, version->size);
    if (found->size < wanted->size)
        return;
    struct sd_page *pages = SD_NEW(arena, struct sd_page, sd_page_count(wanted->size));
    for (uint64_t start = 0; start < wanted->size; start += SD_PAGE)
        pages[start / SD_PAGE] = mask_page(found, versions, start, arena);
    *found = (struct sd_content){.size = wanted->size, .pages = pages};
}

/* R3: those that are promised, or else those that were found. */
static const struct sd_xattr *wanted_xattrs(const struct inspection *inspection,
                                            const struct sd_entry *entry, uint32_t node)
{
    const struct sd_node_past *past = &inspection->past.nodes[node];
    size_t first = sd_past_index(past, sd_metadata_synced_at(&inspection->history, node));
    for (size_t i = first + 1; i < past->count; i++) {
        if (sd_xattrs_differ(past->items[i].xattrs, past->items[first].xattrs))
            return entry->xattrs;
    }
    return past->items[first].xattrs;
}

static bool is_intact(struct inspection *inspection, const struct sd_entry *entry, uint32_t node)
{
    static const struct sd_contract plain;
    struct sd_arena *arena = inspection->arena;
    struct sd_entry found = *entry;
    found.first_link = 0;
    struct sd_entry wanted = found;
    wanted.attributes.type = SD_LAST(inspection->history).tree.nodes[node].attributes.type;
    wanted.xattrs = wanted_xattrs(inspection, entry, node);
    mask_contents(&found.content, &wanted.content,
                  sd_list_versions(&inspection->history, &inspection->past, node,
                                   inspection->room_end, arena),
                  arena);
    struct sd_view view = {.items = &found, .count = 1};
    struct sd_expected expected = {.view = {.items = &wanted, .count = 1}};
    if (!sd_find_violation(&view, (struct sd_allowed){.items = &expected, .count = 1}, &plain,
                           inspection->space))
        return true;
    struct sd_difference difference = sd_compare(&view, &expected, &plain, inspection->space);
    return OBJECT(inspection, "synced-file-damaged", "%s, though that was synced",
                  sd_difference_text(arena, &difference));
}

static bool was_used(const struct inspection *inspection, const char *name)
{
    SD_EACH(path, *inspection->paths) {
        if (strcmp(basename(*path), name) == 0)
            return true;
    }
    return false;
}

/* R4 */
static bool regains_no_name(struct inspection *inspection, const struct sd_entry *directory,
                            uint32_t node)
{
    struct sd_arena *arena = inspection->arena;
    const char *lead = sd_path_join(arena, directory->path, "");
    const struct sd_entry *end = inspection->found->items + inspection->found->count;
    for (const struct sd_entry *entry = directory + 1;
         entry < end && sd_starts_with(entry->path, lead); entry++) {
        const char *name = entry->path + strlen(lead);
        struct sd_namings namings = sd_past_namings(&inspection->past, node, name);
        bool has_held =
            namings.count > 0 && SD_LAST(namings).until > sd_synced_at(&inspection->history, node);
        if (!has_held && !strchr(name, '/') && was_used(inspection, name))
            return OBJECT(
                inspection, "name-returns",
                "%s exists, though its directory was synced without it and no call has made it since",
                sd_quoted(arena, entry->path));
    }
    return true;
}

static bool inspect(struct inspection *inspection, const char *path, uint32_t node)
{
    const struct sd_entry *entry = sd_view_find(inspection->found, path);
    if (!entry) /* R1 */
        return OBJECT(inspection, "synced-name-missing",
                      "%s is missing, though it and its name were synced",
                      sd_quoted(inspection->arena, path));
    if (!is_intact(inspection, entry, node))
        return false;
    if (entry->attributes.type != SUNDEW_DIRECTORY)
        return true;
    struct sd_namings namings = sd_past_namings(&inspection->past, node, NULL);
    SD_EACH(naming, namings) {
        if (is_settled(inspection, naming) &&
            !inspect(inspection, sd_path_join(inspection->arena, path, naming->name.text),
                     naming->name.node))
            return false;
    }
    return regains_no_name(inspection, entry, node);
}

struct sd_problem sd_judge_repaired(const struct sd_view *found, struct sd_allowed history,
                                    const struct sd_words *paths, enum sd_kind kind,
                                    struct sd_space *space, struct sd_arena *arena)
{
    struct inspection inspection = {.found = found,
                                    .history = history,
                                    .paths = paths,
                                    .kind = kind,
                                    .space = space,
                                    .arena = arena,
                                    .past = sd_past_of(&history, arena),
                                    .room_end = sd_excerpt_room_end(&history, arena),
                                    .has_loose_name =
                                        SD_NEW(arena, bool, SD_LAST(history).tree.node_count)};
    SD_EACH(naming, inspection.past.namings) {
        if (naming->until != SIZE_MAX &&
            naming->until > sd_synced_at(&history, naming->name.directory))
            inspection.has_loose_name[naming->name.node] = true;
    }
    inspect(&inspection, "/", SD_ROOT_NODE);
    return inspection.problem;
}
