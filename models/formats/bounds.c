#include "models/formats/bounds.h"

#include "base/typed.h"
#include "base/unicode.h"
#include "models/formats/bounds_reader.h"
#include "models/formats/workload.h"
#include "models/reference/calls/row.h"

#include <assert.h>
#include <string.h>

extern const char sd_bounds_schema[];

enum {
    INCLUDE_DEPTH_LIMIT = 8,
    INCLUDE_LIMIT = 1000,
    EXPANDED_LIMIT = 16 << 20 /* Bytes, once includes and lists are written out. */
};

static const struct {
    const char *name;
    struct sd_operation operation;
} ace_calls[] = {
    {"creat", {.kind = SD_ACE_CREAT, .op = SD_CREAT}},
    {"mkdir", {.kind = SD_ACE_MKDIR, .op = SD_MKDIR}},
    {"falloc", {.kind = SD_ACE_FALLOC, .op = SD_FALLOCATE, .flags = SD_KEEP_SIZE}},
    {"dwrite", {.kind = SD_ACE_DWRITE, .op = SD_WRITE}},
    {"link", {.kind = SD_ACE_LINK, .op = SD_LINK}},
    {"unlink", {.kind = SD_ACE_UNLINK, .op = SD_UNLINK}},
    {"remove", {.kind = SD_ACE_REMOVE, .op = SD_UNLINK}},
    {"rename", {.kind = SD_ACE_RENAME, .op = SD_RENAME}},
    {"rename-directory", {.kind = SD_ACE_RENAME_DIRECTORY, .op = SD_RENAME}},
    {"truncate", {.kind = SD_ACE_TRUNCATE, .op = SD_TRUNCATE}},
    {"rmdir", {.kind = SD_ACE_RMDIR, .op = SD_RMDIR}},
    {"write", {.kind = SD_ACE_WRITE, .op = SD_WRITE}},
    {"falloc-grow", {.kind = SD_ACE_FALLOC_GROW, .op = SD_FALLOCATE}},
    {"setxattr", {.kind = SD_ACE_SETXATTR, .op = SD_SETXATTR}},
    {"removexattr", {.kind = SD_ACE_REMOVEXATTR, .op = SD_REMOVEXATTR}},
};
static const char *const range_names[] = {"append", "start", "extend"};

const char *sd_operation_name(const struct sd_operation *operation)
{
    for (size_t i = 0; i < SD_COUNT(ace_calls); i++) {
        if (ace_calls[i].operation.kind == operation->kind)
            return ace_calls[i].name;
    }
    return operation->kind == SD_LITERAL_CALLS ? "calls" : sd_op_name(operation->op);
}

const char *sd_ace_range_name(enum sd_ace_range range)
{
    return range_names[range];
}

enum point {
    NONE,
    SYNC,
    FILE_POINT,
    SIBLING,
    PARENT,
    POINT_COUNT
};
static const char *const point_names[POINT_COUNT] = {"none", "sync", "file", "sibling", "parent"};

static_assert((int)POINT_COUNT == SD_PERSISTENCE_POINTS, "the settings have a flag for each");

struct sd_ace_settings sd_default_ace_settings(void)
{
    return (struct sd_ace_settings){.sizes = {4096, 1024, 2048, 1024, 1024}, .points[NONE] = true};
}

static enum sd_status add(struct sd_operations *list, struct sd_operation operation,
                          struct sd_error *err)
{
    if (list->count == SD_OPERATION_LIMIT)
        return sd_fail(err, SD_EINPUT, "bounds are limited to %d operations", SD_OPERATION_LIMIT);
    SD_PUSH(*list, operation);
    return SD_OK;
}

enum sd_status sd_bounds_grow(struct sd_bounds_reader *reader, size_t bytes, struct sd_error *err)
{
    reader->expanded += bytes;
    if (reader->expanded > EXPANDED_LIMIT)
        return sd_fail(err, SD_EINPUT,
                       "bounds are limited to %d MiB, with their includes and lists written out",
                       EXPANDED_LIMIT >> 20);
    return SD_OK;
}

static enum sd_status check_path(const char *path, struct sd_error *err)
{
    if (path[0] != '/')
        return sd_fail(err, SD_EINPUT, "paths are absolute; did you mean '/%.80s'?", path);
    if (sd_ends_with(path, "/") || strstr(path, "//"))
        return sd_fail(err, SD_EINPUT, "'%.80s' has an empty component", path);
    return sd_call_check(&(struct sd_call){.path = path}, err);
}

static const char *synced_path(const struct sd_bounds_reader *reader, const char *path,
                               enum point point)
{
    const char *const *siblings = reader->settings.siblings;
    const char *name = strrchr(path, '/') + 1;
    int length = (int)(name - path);
    if (point == PARENT)
        return sd_arena_substring(reader->arena, path, (size_t)SD_MAX(length - 1, 1));
    if (point == FILE_POINT)
        return path;
    for (size_t i = 0; siblings[0] && i < 2; i++) {
        if (strcmp(name, siblings[i]) == 0)
            return sd_arena_format(reader->arena, "%.*s%s", length, path, siblings[1 - i]);
    }
    return NULL;
}

/* Adds the operation once for each distinct persistence point. */
static enum sd_status add_with_points(struct sd_bounds_reader *reader,
                                      struct sd_operation operation, struct sd_error *err)
{
    struct sd_operations *list = &reader->bounds->operations;
    const char *paths[] = {operation.path, operation.new_path};
    bool on_directory = operation.kind == SD_ACE_MKDIR || operation.kind == SD_ACE_RMDIR ||
                        operation.kind == SD_ACE_RENAME_DIRECTORY;
    size_t first = list->count;
    operation.sizes = reader->settings.sizes;
    for (enum point point = NONE; point < POINT_COUNT; point++) {
        for (size_t i = 0; reader->settings.points[point] && i < (point > SYNC && paths[1] ? 2 : 1);
             i++) {
            operation.syncs = point != NONE;
            operation.synced = point > SYNC ? synced_path(reader, paths[i], point) : NULL;
            operation.synced_is_directory = on_directory || point == PARENT;
            bool wanted = point <= SYNC || operation.synced;
            for (size_t j = first; wanted && operation.synced && j < list->count; j++)
                wanted =
                    !list->items[j].synced || strcmp(list->items[j].synced, operation.synced) != 0;
            if (wanted)
                SD_TRY(add(list, operation, err));
        }
    }
    return SD_OK;
}

static enum sd_status read_points(struct sd_bounds_reader *reader, const struct sd_xml *xml,
                                  const xmlNode *node, struct sd_words *words, struct sd_error *err)
{
    struct sd_ace_settings *settings = &reader->settings;
    const char *siblings = sd_xml_string(xml, node, "siblings");
    SD_TRY(sd_typed_list(siblings ? siblings : "", reader->arena, words, err));
    if (siblings &&
        (words->count != 2 || !*words->items[0] || !*words->items[1] || strchr(siblings, '/')))
        return sd_fail(err, SD_EINPUT, "siblings holds two names, such as \"foo bar\"");
    for (size_t i = 0; i < 2; i++)
        settings->siblings[i] = siblings ? words->items[i] : NULL;
    SD_TRY(sd_typed_list(sd_xml_string(xml, node, "points"), reader->arena, words, err));
    memset(settings->points, false, sizeof settings->points);
    SD_EACH(word, *words) {
        size_t point;
        SD_TRY(sd_match_word(*word, "persistence point", point_names, POINT_COUNT, &point, err));
        settings->points[point] = true;
    }
    return words->count ? SD_OK : sd_fail(err, SD_EINPUT, "points is empty");
}

static enum sd_status add_ace(struct sd_bounds_reader *reader, struct sd_operation operation,
                              const char *with, struct sd_error *err)
{
    size_t range;
    SD_TRY(sd_bounds_grow(reader, strlen(operation.path) + strlen(with), err));
    SD_TRY(check_path(operation.path, err));
    if (sd_op_takes(operation.op, SD_ARG_OFFSET)) {
        SD_TRY(sd_match_word(with, "range", range_names, SD_COUNT(range_names), &range, err));
        operation.range = (enum sd_ace_range)range;
    } else if (*with && sd_op_takes(operation.op, SD_ARG_LENGTH)) {
        if (!sd_parse_number(with, &operation.size))
            return sd_fail(err, SD_EINPUT, "'%.80s' is not a decimal number of bytes", with);
        SD_TRY(sd_call_check(&(struct sd_call){.length = operation.size}, err));
    } else if (*with) {
        SD_TRY(check_path(with, err));
        operation.new_path = with;
        if (strcmp(with, operation.path) == 0)
            return SD_OK;
    }
    return add_with_points(reader, operation, err);
}

/* `text` is one of ACE's names, or the name of a call that changes a range; and then its flags. */
static enum sd_status find_ace_call(struct sd_bounds_reader *reader, const char *text,
                                    struct sd_words *words, struct sd_operation *operation,
                                    struct sd_error *err)
{
    const char *names[SD_COUNT(ace_calls) + SD_OP_COUNT];
    struct sd_operation meanings[SD_COUNT(names)];
    size_t count = 0;
    for (; count < SD_COUNT(ace_calls); count++) {
        names[count] = ace_calls[count].name;
        meanings[count] = ace_calls[count].operation;
    }
    for (enum sd_op op = 0; op < SD_OP_COUNT; op++) {
        if (op == SD_WRITE || !sd_op_is(op, SD_EDITS_DATA) || !sd_op_takes(op, SD_ARG_OFFSET))
            continue;
        names[count] = sd_op_name(op);
        meanings[count++] = (struct sd_operation){.kind = SD_ACE_RANGE_CALL, .op = op};
    }
    size_t index;
    SD_TRY(sd_typed_list(text, reader->arena, words, err));
    SD_TRY(sd_match_word(words->count ? words->items[0] : "", "call", names, count, &index, err));
    *operation = meanings[index];
    if (words->count > 1 && operation->kind != SD_ACE_RANGE_CALL)
        return sd_fail(err, SD_EINPUT, "ACE's %s takes no flags", names[index]);
    struct sd_call call = {.op = operation->op, .flags = operation->flags};
    for (size_t i = 1; i < words->count; i++)
        SD_TRY(sd_call_add_flag(&call, words->items[i], err));
    operation->flags = call.flags;
    return SD_OK;
}

static enum sd_status read_ace(struct sd_bounds_reader *reader, const struct sd_xml *xml,
                               const xmlNode *node, struct sd_words *paths, struct sd_words *withs,
                               struct sd_error *err)
{
    struct sd_operation operation;
    const char *name = sd_xml_string(xml, node, "call");
    SD_TRY(find_ace_call(reader, name, paths, &operation, err));
    const char *with = sd_xml_string(xml, node, "with");
    SD_TRY(sd_typed_list(sd_xml_string(xml, node, "paths"), reader->arena, paths, err));
    SD_TRY(sd_typed_list(with ? with : "", reader->arena, withs, err));
    enum sd_argument second = sd_op_rows[operation.op]->arguments[1];
    bool path_only = second == SD_NO_ARGUMENT || second == SD_ARG_WORD;
    operation.is_optional = sd_xml_has(node, "optional", "yes");
    if (path_only != (withs->count == 0) || (!path_only && *withs->items[0] == '\0'))
        return sd_fail(err, SD_EINPUT, "%.80s %s the attribute 'with'", name,
                       path_only ? "does not take" : "needs");
    if (path_only)
        SD_PUSH(*withs, "");
    SD_EACH(path, *paths) {
        operation.path = *path;
        SD_EACH(word, *withs)
            SD_TRY(add_ace(reader, operation, *word, err));
    }
    return SD_OK;
}

enum sd_status sd_bounds_read_calls(struct sd_bounds_reader *reader, const struct sd_xml *xml,
                                    const xmlNode *node, const char *text,
                                    struct sd_operations *list, struct sd_error *err)
{
    const char *open = strchr(text, '{');
    const char *close = open ? strchr(open, '}') : NULL;
    if (open && !close)
        return sd_xml_locate(xml, node, sd_fail(err, SD_EINPUT, "a { is never closed"), err);
    for (const char *word = open; word && word < close;) {
        word = sd_past_blanks(word + 1);
        SD_TRY(sd_xml_locate(xml, node, sd_bounds_grow(reader, strlen(text), err), err));
        int length = (int)strcspn(word, ",}");
        char *choice = sd_arena_format(reader->arena, "%.*s%.*s%s", (int)(open - text), text,
                                       length, word, close + 1);
        SD_TRY(sd_bounds_read_calls(reader, xml, node, choice, list, err));
        word += length;
    }
    if (open)
        return SD_OK;

    /* Nothing before this operation can be the call that a crash line interrupts. */
    struct sd_calls *seen = &reader->seen.calls;
    /* In a suite, one that names its state may follow any operation. This call stands for that. */
    if (reader->is_in_suite)
        sd_workload_add(&reader->seen, (struct sd_call){.op = SD_SYNC});
    size_t first = reader->seen.setup_count = seen->count;
    SD_TRY(
        sd_workload_parse(text, xml->file, xmlGetLineNo(node), reader->arena, &reader->seen, err));
    sd_workload_locate(&reader->seen, first, NULL, 0); /* In some sequences any call fails. */
    struct sd_operation operation = {.kind = SD_LITERAL_CALLS, .call_count = seen->count - first};
    /* A repeat makes many calls of little text. */
    size_t repeated = operation.call_count - SD_MIN(operation.call_count, strlen(text) / 4);
    SD_TRY(sd_xml_locate(xml, node, sd_bounds_grow(reader, 4 * repeated, err), err));
    if (operation.call_count == 0)
        return sd_xml_locate(xml, node, sd_fail(err, SD_EINPUT, "the element holds no call"), err);
    operation.calls = sd_arena_copy(reader->arena, seen->items + first,
                                    operation.call_count * sizeof *seen->items);
    return sd_xml_locate(xml, node, add(list, operation, err), err);
}

/* The element that names a file. The first file has none. */
struct inclusion {
    const struct sd_xml *xml;
    const xmlNode *node;
};

static enum sd_status load(struct sd_bounds_reader *reader, const char *path,
                           const struct inclusion *inclusion, struct sd_error *err);

enum sd_status sd_bounds_find_included(struct sd_bounds_reader *reader, const struct sd_xml *xml,
                                       const xmlNode *node, const char **path, struct sd_error *err)
{
    const char *name = sd_xml_string(xml, node, "bounds");
    if (reader->depth == INCLUDE_DEPTH_LIMIT)
        return sd_xml_locate(xml, node,
                             sd_fail(err, SD_EINPUT,
                                     "includes nest too deeply, or in a circle: the limit is %d",
                                     INCLUDE_DEPTH_LIMIT),
                             err);
    if (reader->include_count++ == INCLUDE_LIMIT)
        return sd_xml_locate(
            xml, node,
            sd_fail(err, SD_EINPUT, "bounds are limited to %d includes in all", INCLUDE_LIMIT),
            err);
    SD_TRY(sd_xml_locate(
        xml, node, sd_xml_find(name, "bounds", reader->folder, reader->arena, path, err), err));
    const char *slash = strrchr(xml->file, '/');
    if (*path == name && name[0] != '/' && slash)
        *path =
            sd_arena_format(reader->arena, "%.*s/%s", (int)(slash - xml->file), xml->file, name);
    return SD_OK;
}

static bool chooses_parts(const xmlNode *include)
{
    return xmlHasProp(include, BAD_CAST "only") || xmlHasProp(include, BAD_CAST "except");
}

/* If only in a loop. */
static bool has_part(const xmlNode *parent)
{
    const xmlNode *each = sd_xml_child(parent, "each");
    while (each && !has_part(each))
        each = sd_xml_next(each);
    return each || sd_xml_child(parent, "part");
}

bool sd_bounds_are_suite(const xmlNode *root)
{
    const xmlNode *include = sd_xml_child(root, "include");
    while (include && !chooses_parts(include))
        include = sd_xml_next(include);
    return include || has_part(root);
}

static enum sd_status include(struct sd_bounds_reader *reader, const struct sd_xml *xml,
                              const xmlNode *node, struct sd_error *err)
{
    const char *path;
    SD_TRY(sd_bounds_find_included(reader, xml, node, &path, err));
    reader->depth++;
    SD_TRY(load(reader, path, &(struct inclusion){.xml = xml, .node = node}, err));
    reader->depth--;
    return SD_OK;
}

enum sd_status sd_bounds_read_element(struct sd_bounds_reader *reader, const struct sd_xml *xml,
                                      const xmlNode *node, struct sd_error *err)
{
    struct sd_bounds *bounds = reader->bounds;
    if (sd_xml_is(node, "include") && chooses_parts(node))
        return sd_xml_locate(
            xml, node,
            sd_fail(err, SD_EINPUT, "'only' and 'except' choose parts, and a stage has none"), err);
    if (sd_xml_is(node, "include"))
        return include(reader, xml, node, err);
    if (sd_xml_is(node, "start"))
        return sd_bounds_read_calls(reader, xml, node, sd_xml_text(xml, node), &bounds->starts,
                                    err);
    if (sd_xml_is(node, "calls"))
        return sd_bounds_read_calls(reader, xml, node, sd_xml_text(xml, node), &bounds->operations,
                                    err);
    if (sd_xml_is(node, "sizes")) {
        uint64_t overwrite = sd_xml_number(node, "overwrite");
        reader->settings.sizes = (struct sd_ace_sizes){
            sd_xml_number(node, "append"), overwrite, overwrite,
            SD_MIN(sd_xml_number(node, "overlap"), overwrite), sd_xml_number(node, "direct")};
    }
    if (!sd_xml_is(node, "ace") && !sd_xml_is(node, "persist"))
        return SD_OK;
    struct sd_words paths = {0};
    struct sd_words withs = {0};
    enum sd_status status = sd_xml_is(node, "ace")
                                ? read_ace(reader, xml, node, &paths, &withs, err)
                                : read_points(reader, xml, node, &withs, err);
    free(paths.items);
    free(withs.items);
    return sd_xml_locate(xml, node, status, err);
}

enum sd_status sd_bounds_open(struct sd_bounds_reader *reader, const char *path, struct sd_xml *xml,
                              struct sd_error *err)
{
    SD_TRY(sd_xml_open(xml, path, sd_bounds_schema, SD_XML_LIMIT, reader->arena, err));
    return sd_xml_locate(xml, xml->root, sd_bounds_grow(reader, xml->size, err), err);
}

/* The schema allows these in <bounds> and <calls> for the sake of suites. */
static bool belongs_in_suite(xmlNode *node)
{
    return sd_xml_is(node, "let") || sd_xml_is(node, "define") || sd_xml_is(node, "each") ||
           (sd_xml_is(node, "calls") && (xmlFirstElementChild(node) || node->properties));
}

static enum sd_status read_root(struct sd_bounds_reader *reader, const struct sd_xml *xml,
                                const struct inclusion *inclusion, struct sd_error *err)
{
    struct sd_bounds *bounds = reader->bounds;
    bool is_suite = sd_bounds_are_suite(xml->root);
    if (reader->depth == 0) {
        bounds->name = sd_printable(reader->arena, sd_xml_string(xml, xml->root, "name"));
        bounds->summary = sd_xml_text(xml, sd_xml_child(xml->root, "summary"));
        bounds->suite_path = is_suite ? xml->file : NULL;
    }
    if (is_suite && inclusion)
        return sd_xml_locate(
            inclusion->xml, inclusion->node,
            sd_fail(err, SD_EINPUT, "a suite can be included only by another, beside its parts"),
            err);
    if (is_suite)
        return SD_OK;
    for (xmlNode *node = xml->root->children; node; node = node->next) {
        if (belongs_in_suite(node))
            return sd_xml_locate(
                xml, node,
                sd_fail(err, SD_EINPUT,
                        "variables, loops and conditions need a suite; add a <part>"),
                err);
        SD_TRY(sd_bounds_read_element(reader, xml, node, err));
    }
    if (reader->depth == 0 && bounds->operations.count == 0)
        return sd_xml_locate(xml, xml->root,
                             sd_fail(err, SD_EINPUT, "no operations; add <calls> or <ace>"), err);
    return SD_OK;
}

static enum sd_status load(struct sd_bounds_reader *reader, const char *path,
                           const struct inclusion *inclusion, struct sd_error *err)
{
    struct sd_ace_settings outer = reader->settings;
    reader->settings = sd_default_ace_settings();
    struct sd_xml xml;
    enum sd_status status = sd_bounds_open(reader, path, &xml, err);
    if (status == SD_OK)
        status = read_root(reader, &xml, inclusion, err);
    sd_xml_close(&xml);
    reader->settings = outer;
    return status;
}

enum sd_status sd_bounds_load(const char *name, const char *folder, struct sd_arena *arena,
                              struct sd_bounds *bounds, struct sd_error *err)
{
    *bounds = (struct sd_bounds){0};
    const char *path;
    SD_TRY(sd_xml_find(name, "bounds", folder, arena, &path, err));
    struct sd_bounds_reader reader = {.folder = folder, .arena = arena, .bounds = bounds};
    enum sd_status status = load(&reader, path, NULL, err);
    free(reader.seen.calls.items);
    return status;
}

void sd_bounds_free(struct sd_bounds *bounds)
{
    free(bounds->starts.items);
    free(bounds->operations.items);
}
