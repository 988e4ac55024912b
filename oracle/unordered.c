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
    uint32_t *nodes;              /* By entry. */
    struct sd_versions *versions; /* By entry. */
    SD_VEC(struct sd_expected) ways;
    bool passed;
    struct sd_problem objection; /* To the way that got furthest. */
    size_t progress;
};

/* Objections at one entry are ranked by the order of the checks. */
enum rank {
    NAME,
    SIZE,
    BYTES,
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

static const struct sd_tree *tree_at(const struct search *search, size_t time)
{
    return &search->history.items[time].tree;
}

static const struct sd_tree *newest(const struct search *search)
{
    return tree_at(search, search->history.count - 1);
}

size_t sd_synced_at(const struct sd_allowed *history, uint32_t node)
{
    return node < history->synced_count && history->synced[node] ? history->synced[node] - 1 : 0;
}

static uint32_t named(const struct sd_tree *tree, uint32_t directory, const char *text)
{
    for (const struct sd_name *name = tree->names; name < tree->names + tree->name_count; name++) {
        if (name->directory == directory && strcmp(name->text, text) == 0)
            return name->node;
    }
    return SD_NO_NODE;
}

static bool keeps_its_names(struct search *search, size_t index)
{
    uint32_t directory = search->nodes[index];
    size_t first = sd_synced_at(&search->history, directory);
    const struct sd_tree *tree = tree_at(search, first);
    for (const struct sd_name *name = tree->names; name < tree->names + tree->name_count; name++) {
        size_t time = name->directory == directory ? first : SIZE_MAX;
        while (time < search->history.count &&
               named(tree_at(search, time), directory, name->text) != SD_NO_NODE)
            time++;
        if (time != search->history.count)
            continue;
        const char *path =
            sd_path_join(search->arena, search->found->items[index].path, name->text);
        if (!sd_view_find(search->found, path))
            return OBJECT(search, index, CHILDREN, "%s is missing, though its name was synced",
                          sd_quoted(search->arena, path)); /* U1 */
    }
    return true;
}

/* Lays each range that was synced after `time` over the contents, the oldest first. */
static struct sd_content with_synced_ranges(const struct search *search, uint32_t node, size_t time)
{
    SD_VEC(const struct sd_synced_range *) later = {0};
    const struct sd_synced_range *range = search->history.ranges;
    for (; range && range->time > time; range = range->older) {
        if (range->node == node && range->length > 0)
            SD_PUSH(later, range);
    }
    struct sd_content content = tree_at(search, time)->nodes[node].content;
    for (size_t i = later.count; i-- > 0;) {
        range = later.items[i];
        uint8_t *bytes = sd_alloc(range->length);
        sd_content_read(&tree_at(search, range->time)->nodes[node].content, range->offset, bytes,
                        range->length);
        /* A hole at the end of the range needs no size. */
        size_t length = range->length;
        while (length > 0 && range->offset + length > content.size && bytes[length - 1] == 0)
            length--;
        if (length > 0)
            content = sd_content_write(search->arena, content, range->offset, bytes, length);
        free(bytes);
    }
    free(later.items);
    return content;
}

static struct sd_versions list_versions(const struct search *search, uint32_t node)
{
    struct sd_versions versions = {SD_NEW(search->arena, struct sd_content, search->history.count),
                                   0};
    const struct sd_content *last = NULL;
    for (size_t time = sd_synced_at(&search->history, node); time < search->history.count; time++) {
        if (node >= tree_at(search, time)->node_count)
            continue;
        const struct sd_content *content = &tree_at(search, time)->nodes[node].content;
        if (!last || last->pages != content->pages || last->size != content->size)
            versions.items[versions.count++] = with_synced_ranges(search, node, time);
        last = content;
    }
    return versions;
}

static bool may_hold(struct search *search, size_t index)
{
    struct sd_entry entry = search->found->items[index];
    struct sd_versions *versions = &search->versions[index];
    *versions = list_versions(search, search->nodes[index]);
    uint64_t smallest = UINT64_MAX;
    uint64_t largest = 0;
    SD_EACH(version, *versions) {
        smallest = SD_MIN(smallest, version->size);
        largest = SD_MAX(largest, version->size);
    }
    if (entry.content.size < smallest || entry.content.size > largest) /* U4 */
        return OBJECT(search, index, SIZE,
                      "%s has size %" PRIu64 ", but has had at %s %" PRIu64
                      " bytes since it was made or synced",
                      path_of(search, index), entry.content.size,
                      entry.content.size < smallest ? "least" : "most",
                      entry.content.size < smallest ? smallest : largest);
    entry.first_link = 0;
    struct sd_view alone = {&entry, 1};
    struct sd_difference difference =
        sd_compare(&alone, &(struct sd_expected){.view = alone, .versions = versions},
                   search->contract, search->space);
    return difference.kind == SD_SAME || /* U5, U6 */
           OBJECT(search, index, BYTES,
                  "byte %" PRIu64 " of %s is 0x%02" PRIx64
                  ", which it has not been since the file was made or synced",
                  difference.offset, path_of(search, index), difference.found);
}

static bool is_in(const struct sd_entry *entry, const struct sd_entry *directory)
{
    size_t length = (size_t)(strrchr(entry->path, '/') - entry->path);
    return entry != directory && strlen(directory->path) == SD_MAX(length, 1) &&
           strncmp(entry->path, directory->path, length) == 0;
}

static bool counts_its_links(struct search *search, size_t index)
{
    const struct sd_entry *entry = &search->found->items[index];
    bool is_directory = entry->attributes.type == SUNDEW_DIRECTORY;
    uint32_t node = search->nodes[index];
    uint32_t links = is_directory ? 2 : 0;
    uint32_t most = 0;
    SD_EACH(other, *search->found)
        links += is_directory ? other->attributes.type == SUNDEW_DIRECTORY && is_in(other, entry)
                              : other->first_link == index;
    SD_EACH(past, search->history)
        most = SD_MAX(most,
                      node < past->tree.node_count ? past->tree.nodes[node].attributes.links : 0);
    if (!is_directory && links > most) /* U3 */
        return OBJECT(search, index, SIZE,
                      "%s has %" PRIu32 " names, but never had more than %" PRIu32 " at once",
                      path_of(search, index), links, most);
    return entry->attributes.links == 0 || entry->attributes.links == links ||
           OBJECT(search, index, SIZE, "%s has link count %" PRIu32 ", not %" PRIu32,
                  path_of(search, index), entry->attributes.links, links);
}

static bool may_be(struct search *search, size_t index, uint32_t node)
{
    const struct sd_entry *entry = &search->found->items[index];
    search->nodes[index] = node;
    if (newest(search)->nodes[node].attributes.type != entry->attributes.type)
        return OBJECT(search, index, NAME, "%s has the wrong type", path_of(search, index));
    for (size_t other = 0; other < index; other++) {
        bool linked = search->found->items[other].first_link == entry->first_link;
        if (linked != (search->nodes[other] == node))
            return OBJECT(search, index, NAME, "%s and %s %s one file", path_of(search, other),
                          path_of(search, index), linked ? "were never" : "are two copies of");
    }
    search->versions[index] = search->versions[entry->first_link];
    if (entry->first_link != index)
        return true;
    return counts_its_links(search, index) && may_hold(search, index) &&
           (entry->attributes.type != SUNDEW_DIRECTORY || keeps_its_names(search, index));
}

static bool is_required(const struct search *search, uint32_t node)
{
    bool was_synced = node < tree_at(search, 0)->node_count ||
                      (node < search->history.synced_count && search->history.synced[node]);
    const struct sd_synced_range *range = search->history.ranges;
    for (; range && !was_synced; range = range->older)
        was_synced = range->node == node;
    return was_synced && newest(search)->nodes[node].attributes.links > 0;
}

/* Then the name can be nothing else (U2), which keeps the search from growing exponentially. */
static bool needs_this_name(const struct search *search, uint32_t node, uint32_t directory,
                            const char *text)
{
    if (node == SD_NO_NODE || !is_required(search, node))
        return false;
    SD_EACH(past, search->history) {
        for (const struct sd_name *name = past->tree.names;
             name < past->tree.names + past->tree.name_count; name++) {
            if (name->node == node &&
                (name->directory != directory || strcmp(name->text, text) != 0))
                return false;
        }
    }
    return true;
}

static bool loses_nothing(struct search *search)
{
    size_t count = search->found->count;
    SD_EACH(entry, SD_LAST(search->history).view) {
        uint32_t node = (uint32_t)entry->inode - 1;
        bool synced = is_required(search, node);
        size_t index = 0;
        while (synced && index < count && search->nodes[index] != node)
            index++;
        if (index == count) /* U2 */
            return OBJECT(search, count, NAME, "%s was synced, but is lost",
                          sd_quoted(search->arena, entry->path));
    }
    return true;
}

static void complete(struct search *search)
{
    if (!loses_nothing(search))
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
    size_t parent = index - 1;
    while (!is_in(entry, &search->found->items[parent]))
        parent--;
    uint32_t directory = search->nodes[parent];
    size_t first = sd_synced_at(&search->history, directory);
    uint32_t *tried = SD_NEW(search->arena, uint32_t, search->history.count - first);
    size_t tried_count = 0;
    const char *text = strrchr(entry->path, '/') + 1;
    for (size_t time = search->history.count; time-- > first && !search->passed;) {
        uint32_t node = named(tree_at(search, time), directory, text);
        size_t known = 0;
        while (known < tried_count && tried[known] != node)
            known++;
        if (node == SD_NO_NODE || known < tried_count)
            continue;
        if (tried_count == 1 && needs_this_name(search, tried[0], directory, text))
            break;
        tried[tried_count++] = node;
        if (may_be(search, index, node))
            identify(search, index + 1);
    }
    if (tried_count == 0) /* U1 */
        (void)OBJECT(search, index, NAME, "%s exists, but has not since its directory was synced",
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
                            SD_NEW(arena, uint32_t, found->count),
                            SD_NEW(arena, struct sd_versions, found->count),
                            .passed = false};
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
