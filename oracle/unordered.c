/* A name may have referred to several files, so this searches for a way to identify each entry
 * with a node of the history. Only undecided bytes can leave several ways open. */
#include "oracle/unordered.h"

#include <inttypes.h>
#include <string.h>

struct search {
    const struct sd_view *found;
    struct sd_allowed history;
    const struct sd_contract *contract;
    struct sd_space *space;
    struct sd_arena *arena;
    enum sd_kind kind;
    struct sd_past past;
    size_t *parents; /* By entry. */
    uint32_t *links; /* By entry: how many the names imply. */
    size_t *holders; /* By node: the entry that last took it, if that is a first link. */
    uint32_t *nodes; /* By entry. */
    struct sd_versions *versions; /* By entry. */
    SD_VEC(struct sd_expected) ways;
    struct sd_excerpt *room_end;
    bool passed;
    struct sd_problem objection; /* To the way that got furthest. */
    size_t progress;
};

/* Objections at one entry are ranked by the order of the checks. */
enum rank {
    NAME,
    SIZE,
    BYTES,
    XATTRS,
    CHILDREN,
    RANK_COUNT
};

#define OBJECT(search, index, rank, ...)                                                           \
    (is_furthest((search), (index), (rank))                                                        \
         ? (void)((search)->objection = sd_problem((search)->arena, (search)->kind, __VA_ARGS__))  \
         : (void)0,                                                                                \
     false)

static bool is_furthest(struct search *search, size_t index, enum rank rank)
{
    size_t progress = 1 + index * RANK_COUNT + rank;
    if (progress < search->progress)
        return false;
    search->progress = progress;
    return true;
}

static const char *path_of(const struct search *search, size_t index)
{
    return sd_quoted(search->arena, search->found->items[index].path);
}

static const struct sd_tree *newest(const struct search *search)
{
    return &SD_LAST(search->history).tree;
}

static struct sd_synced synced_of(const struct sd_allowed *history, uint32_t node)
{
    return node < history->synced_count ? history->synced[node] : (struct sd_synced){0};
}

size_t sd_synced_at(const struct sd_allowed *history, uint32_t node)
{
    return SD_MAX(synced_of(history, node).data, 1) - 1;
}

size_t sd_metadata_synced_at(const struct sd_allowed *history, uint32_t node)
{
    return SD_MAX(synced_of(history, node).metadata, 1) - 1;
}

bool sd_was_synced(const struct sd_allowed *history, uint32_t node)
{
    bool was_synced = node < history->items->tree.node_count || synced_of(history, node).data;
    const struct sd_synced_range *range = history->ranges;
    for (; range && !was_synced; range = range->older)
        was_synced = range->node == node;
    return was_synced;
}

static bool keeps_its_names(struct search *search, size_t index)
{
    uint32_t directory = search->nodes[index];
    size_t first = sd_synced_at(&search->history, directory);
    struct sd_namings namings = sd_past_namings(&search->past, directory, NULL);
    const char *text = "";
    bool is_unbroken = false; /* The name has been there ever since the sync. */
    SD_EACH(naming, namings) {
        bool follows = strcmp(naming->name.text, text) == 0 && naming[-1].until == naming->from;
        is_unbroken = naming->from <= first || (is_unbroken && follows);
        text = naming->name.text;
        if (!is_unbroken || naming->until != SIZE_MAX)
            continue;
        const char *path = sd_path_join(search->arena, search->found->items[index].path, text);
        if (!sd_view_find(search->found, path))
            return OBJECT(search, index, CHILDREN, "synced-name-missing",
                          "%s is missing, though its name was synced",
                          sd_quoted(search->arena, path)); /* U1 */
    }
    return true;
}

static const struct sd_content *content_at(const struct sd_node_past *past, size_t time)
{
    return &past->items[sd_past_index(past, time)].content;
}

/* From the newest version back, so that the ranges that were synced after each one add up. They are
 * laid over it, the oldest first. */
struct sd_versions sd_list_versions(const struct sd_allowed *history, const struct sd_past *all,
                                    uint32_t node, struct sd_excerpt *room_end,
                                    struct sd_arena *arena)
{
    const struct sd_node_past *past = &all->nodes[node];
    size_t synced = sd_synced_at(history, node);
    size_t first = sd_past_index(past, synced);
    struct sd_content *end =
        SD_NEW(arena, struct sd_content, past->count - first) + (past->count - first);
    struct sd_versions versions = {end, 0};
    struct sd_excerpt *later = room_end;
    size_t later_count = 0;
    const struct sd_synced_range *range = history->ranges;
    for (size_t i = past->count; i-- > first;) {
        const struct sd_node_change *change = &past->items[i];
        if (i > first && sd_content_is(&change->content, &change[-1].content))
            continue;
        bool is_redundant = false;
        for (; range && range->time > SD_MAX(change->time, synced); range = range->older) {
            if (range->node != node || range->length == 0)
                continue;
            *--later =
                (struct sd_excerpt){content_at(past, range->time), range->offset, range->length};
            later_count++;
            /* If that write made the next version of this one, the two come to the same. */
            is_redundant = is_redundant ||
                           (range->is_write &&
                            sd_content_is(content_at(past, range->time - 1), &change->content));
        }
        if (is_redundant)
            continue;
        *--versions.items = later_count
                                ? sd_content_overlay(arena, change->content, later, later_count)
                                : change->content;
        versions.count++;
    }
    return versions;
}

struct sd_excerpt *sd_excerpt_room_end(const struct sd_allowed *history, struct sd_arena *arena)
{
    size_t count = 0;
    for (const struct sd_synced_range *range = history->ranges; range; range = range->older)
        count++;
    return SD_NEW(arena, struct sd_excerpt, count) + count;
}

static bool may_hold(struct search *search, size_t index)
{
    struct sd_entry entry = search->found->items[index];
    struct sd_versions *versions = &search->versions[index];
    *versions = sd_list_versions(&search->history, &search->past, search->nodes[index],
                                 search->room_end, search->arena);
    uint64_t smallest = UINT64_MAX;
    uint64_t largest = 0;
    SD_EACH(version, *versions) {
        smallest = SD_MIN(smallest, version->size);
        largest = SD_MAX(largest, version->size);
    }
    uint64_t nearest = entry.content.size < smallest ? smallest : largest;
    if (entry.content.size < smallest || entry.content.size > largest) /* U4 */
        return OBJECT(search, index, SIZE, "size-never-had",
                      "%s has size %" PRIu64 ", but has had at %s %" PRIu64
                      " byte%s since it was made or synced",
                      path_of(search, index), entry.content.size,
                      entry.content.size < smallest ? "least" : "most", nearest,
                      sd_plural(nearest));
    entry.first_link = 0;
    struct sd_view alone = {&entry, 1};
    struct sd_difference difference =
        sd_compare(&alone, &(struct sd_expected){.view = alone, .versions = versions},
                   search->contract, search->space);
    return difference.kind == SD_SAME || /* U5, U6 */
           OBJECT(search, index, BYTES, "byte-never-had",
                  "byte %" PRIu64 " of %s is 0x%02" PRIx64
                  ", which it has not been since the file was made or synced",
                  difference.offset, path_of(search, index), difference.found);
}

/* Whether the entry's attribute of that name, or the lack of it, is as at one of these times. */
static bool was_once(const struct sd_entry *entry, const char *name,
                     const struct sd_node_past *past, size_t first)
{
    const struct sd_xattr *found = sd_xattr_find(entry->xattrs, name);
    for (size_t i = first; i < past->count; i++) {
        if (sd_xattr_equals(found, sd_xattr_find(past->items[i].xattrs, name)))
            return true;
    }
    return false;
}

/* U7. An attribute that has been there all along was there at first. */
static bool may_have_xattrs(struct search *search, size_t index)
{
    const struct sd_entry *entry = &search->found->items[index];
    const struct sd_node_past *past = &search->past.nodes[search->nodes[index]];
    size_t first =
        sd_past_index(past, sd_metadata_synced_at(&search->history, search->nodes[index]));
    for (const struct sd_xattr *xattr = past->items[first].xattrs; xattr; xattr = xattr->next) {
        if (!sd_xattr_find(entry->xattrs, xattr->name) &&
            !was_once(entry, xattr->name, past, first))
            return OBJECT(search, index, XATTRS, "synced-xattr-missing",
                          "%s lacks the attribute %s, though it was synced", path_of(search, index),
                          sd_quoted(search->arena, xattr->name));
    }
    for (const struct sd_xattr *xattr = entry->xattrs; xattr; xattr = xattr->next) {
        if (!was_once(entry, xattr->name, past, first))
            return OBJECT(
                search, index, XATTRS, "xattr-never-had",
                "%s has the attribute %s as it has not been since the file was made or synced",
                path_of(search, index), sd_quoted(search->arena, xattr->name));
    }
    return true;
}

static bool is_in(const struct sd_entry *entry, const struct sd_entry *directory)
{
    size_t length = (size_t)(strrchr(entry->path, '/') - entry->path);
    return entry != directory && strlen(directory->path) == SD_MAX(length, 1) &&
           strncmp(entry->path, directory->path, length) == 0;
}

static void relate_entries(struct search *search)
{
    const struct sd_entry *entries = search->found->items;
    for (size_t i = 0; i < search->found->count; i++) {
        bool is_directory = entries[i].attributes.type == SUNDEW_DIRECTORY;
        search->links[entries[i].first_link] += is_directory ? 2 : 1;
        if (i == 0)
            continue;
        size_t parent = i - 1;
        while (!is_in(&entries[i], &entries[parent]))
            parent = search->parents[parent];
        search->parents[i] = parent;
        search->links[parent] += is_directory;
    }
}

/* The first link that is identified with the node, among the entries before `end`; or `end`. */
static size_t find_holder(const struct search *search, uint32_t node, size_t end)
{
    size_t holder = search->holders[node];
    return holder < end && search->nodes[holder] == node ? holder : end;
}

static bool counts_its_links(struct search *search, size_t index, enum rank rank)
{
    const struct sd_entry *entry = &search->found->items[index];
    bool is_directory = entry->attributes.type == SUNDEW_DIRECTORY;
    uint32_t links = search->links[index];
    uint32_t most = 0;
    SD_EACH(change, search->past.nodes[search->nodes[index]])
        most = SD_MAX(most, change->links);
    if (!is_directory && links > most) /* U3 */
        return OBJECT(search, index, rank, "too-many-names",
                      "%s has %" PRIu32 " names, but never had more than %" PRIu32 " at once",
                      path_of(search, index), links, most);
    return entry->attributes.links == 0 || entry->attributes.links == links ||
           OBJECT(search, index, rank, "wrong-link-count",
                  "%s has link count %" PRIu32 ", not %" PRIu32, path_of(search, index),
                  entry->attributes.links, links);
}

/* A node whose data fits is the likelier identity, so an objection to its links then ranks higher.
 */
static bool has_its_links(struct search *search, size_t index)
{
    if (counts_its_links(search, index, SIZE))
        return true;
    struct search trial = *search;
    return may_hold(&trial, index) && counts_its_links(search, index, XATTRS);
}

static bool may_be(struct search *search, size_t index, uint32_t node)
{
    const struct sd_entry *entry = &search->found->items[index];
    search->nodes[index] = node;
    if (newest(search)->nodes[node].attributes.type != entry->attributes.type)
        return OBJECT(search, index, NAME, "wrong-type", "%s has the wrong type",
                      path_of(search, index));
    size_t holder = find_holder(search, node, index);
    if (holder != entry->first_link)
        return OBJECT(search, index, NAME, "wrong-identity", "%s and %s %s one file",
                      path_of(search, SD_MIN(holder, entry->first_link)), path_of(search, index),
                      entry->first_link < holder ? "were never" : "are two copies of");
    search->holders[node] = holder;
    search->versions[index] = search->versions[entry->first_link];
    if (entry->first_link != index)
        return true;
    return has_its_links(search, index) && may_hold(search, index) &&
           may_have_xattrs(search, index) &&
           (entry->attributes.type != SUNDEW_DIRECTORY || keeps_its_names(search, index));
}

static bool is_required(const struct search *search, uint32_t node)
{
    return sd_was_synced(&search->history, node) &&
           newest(search)->nodes[node].attributes.links > 0;
}

/* Then the name can be nothing else (U2), which keeps the search from growing exponentially. */
static bool needs_its_name(const struct search *search, uint32_t node)
{
    return search->past.nodes[node].only_name && is_required(search, node);
}

static bool loses_nothing(struct search *search)
{
    size_t count = search->found->count;
    SD_EACH(entry, SD_LAST(search->history).view) {
        uint32_t node = (uint32_t)entry->inode - 1;
        if (find_holder(search, node, count) == count && is_required(search, node)) /* U2 */
            return OBJECT(search, count, NAME, "synced-file-lost", "%s was synced, but is lost",
                          sd_quoted(search->arena, entry->path));
    }
    return true;
}

/* Whether the name is there, and refers to its node. */
static bool is_found(const struct search *search, const struct sd_name *name)
{
    size_t count = search->found->count;
    size_t directory = find_holder(search, name->directory, count);
    if (directory == count)
        return false;
    const struct sd_entry *entry =
        sd_view_find(search->found,
                     sd_path_join(search->arena, search->found->items[directory].path, name->text));
    return entry && search->nodes[entry - search->found->items] == name->node;
}

/* Where the name is in the newest tree. */
static const char *newest_path(const struct search *search, const struct sd_name *name)
{
    const struct sd_entry *directory = SD_LAST(search->history).view.items;
    while (directory->inode - 1 != name->directory)
        directory++;
    return sd_quoted(search->arena, sd_path_join(search->arena, directory->path, name->text));
}

static bool files_keep_their_names(struct search *search)
{
    SD_EACH(naming, search->past.namings) {
        size_t synced = synced_of(&search->history, naming->name.node).metadata;
        if (naming->from < synced && naming->until == SIZE_MAX && !is_found(search, &naming->name))
            return OBJECT(search, search->found->count, SIZE, "synced-file-lacks-name",
                          "the file that was synced as %s does not have that name",
                          newest_path(search, &naming->name)); /* U9 */
    }
    return true;
}

/* U8. A node that fits in all else is the likelier identity, so the objection then ranks higher. */
static bool may_have_name(struct search *search, size_t index, const struct sd_naming *naming)
{
    uint32_t node = naming->name.node;
    if (!search->contract->keeps_names ||
        naming->until > sd_metadata_synced_at(&search->history, node))
        return true;
    struct search trial = *search;
    enum rank rank = may_be(&trial, index, node) ? CHILDREN : NAME;
    return OBJECT(search, index, rank, "synced-file-has-old-name",
                  "%s exists, but its file has not had that name since it was synced",
                  path_of(search, index));
}

static void complete(struct search *search)
{
    if (!loses_nothing(search) ||
        (search->contract->keeps_names && !files_keep_their_names(search)))
        return;
    struct sd_expected way = {.view = *search->found,
                              .versions =
                                  sd_arena_copy(search->arena, search->versions,
                                                search->found->count * sizeof *search->versions)};
    search->passed = sd_surely_matches(search->found, &way, search->contract, search->space);
    SD_PUSH(search->ways, way);
}

static void identify(struct search *search, size_t index)
{
    if (index == search->found->count) {
        complete(search);
        return;
    }
    const struct sd_entry *entry = &search->found->items[index];
    uint32_t directory = search->nodes[search->parents[index]];
    size_t first = sd_synced_at(&search->history, directory);
    struct sd_namings namings =
        sd_past_namings(&search->past, directory, strrchr(entry->path, '/') + 1);
    uint32_t *tried = SD_NEW(search->arena, uint32_t, namings.count);
    size_t tried_count = 0;
    for (size_t i = namings.count; i-- > 0 && namings.items[i].until > first && !search->passed;) {
        uint32_t node = namings.items[i].name.node;
        size_t known = 0;
        while (known < tried_count && tried[known] != node)
            known++;
        if (known < tried_count)
            continue;
        if (tried_count == 1 && needs_its_name(search, tried[0]))
            break;
        tried[tried_count++] = node;
        if (may_have_name(search, index, &namings.items[i]) && may_be(search, index, node))
            identify(search, index + 1);
    }
    if (tried_count == 0) /* U1 */
        (void)OBJECT(
            search, index, NAME, "name-returns",
            "%s exists, though its directory was synced without it and no call has made it since",
            path_of(search, index));
}

static void find_ways(struct search *search)
{
    search->ways.count = search->progress = 0;
    if (may_be(search, 0, SD_ROOT_NODE))
        identify(search, 1);
}

struct sd_problem sd_judge_unordered(const struct sd_view *found, struct sd_allowed history,
                                     const struct sd_contract *contract, enum sd_kind kind,
                                     struct sd_space *space, struct sd_arena *arena)
{
    struct search search = {found,
                            history,
                            contract,
                            space,
                            arena,
                            kind,
                            sd_past_of(&history, arena),
                            SD_NEW(arena, size_t, found->count),
                            SD_NEW(arena, uint32_t, found->count),
                            SD_NEW(arena, size_t, SD_LAST(history).tree.node_count),
                            SD_NEW(arena, uint32_t, found->count),
                            SD_NEW(arena, struct sd_versions, found->count),
                            .passed = false};
    search.room_end = sd_excerpt_room_end(&history, arena);
    relate_entries(&search);
    find_ways(&search);
    if (!search.passed && search.ways.count > 0) {
        struct sd_allowed ways = {.items = search.ways.items, .count = search.ways.count};
        search.passed = !sd_find_violation(found, ways, contract, space);
        /* The states that are left have a certainly wrong byte in every way, which names itself. */
        if (!search.passed)
            find_ways(&search);
    }
    free(search.ways.items);
    return search.passed ? (struct sd_problem){0} : search.objection;
}
