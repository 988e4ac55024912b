#include "models/reference/program.h"

#include "models/reference/unchecked.h"

#include <fnmatch.h>
#include <string.h>

enum {
    /* In a whole tree, this many seconds lie between two calls of the set-up, for the ages of the
     * bystanders. Traces hold those. */
    TICK = 20001,
    LAST_TICK = 40000
};

enum sd_status sd_recorded_check(const struct sd_call *call, struct sd_error *err)
{
    struct sd_call small = *call;
    if (call->offset > SD_FOLDER_BYTE_LIMIT || call->length > SD_FOLDER_BYTE_LIMIT - call->offset)
        return sd_fail(err, SD_EINPUT, "a file may reach %d GiB",
                       (int)(SD_FOLDER_BYTE_LIMIT >> 30));
    small.offset = 0;
    if (call->op != SD_WRITE && call->op != SD_CHMOD)
        small.length = SD_MIN(call->length, (uint64_t)SD_FILE_SIZE_LIMIT);
    return sd_call_check(&small, err);
}

enum sd_status sd_recorded_parse(const struct sd_words *words, struct sd_call *call,
                                 struct sd_error *err)
{
    SD_TRY(sd_call_parse_unchecked(words, call, err));
    return sd_recorded_check(call, err);
}

void sd_program_add(struct sd_program *program, struct sd_call call, const char *source)
{
    call.stamp = call.origin = (uint32_t)program->calls.count + 1;
    SD_PUSH(program->calls,
            (struct sd_recorded){.call = call, .source = source, .continues = true});
}

/* One write for each run of pages that follow one another in memory. Holes get none. */
static void add_writes(struct sd_program *program, const struct sd_content *content, uint64_t start,
                       uint64_t end, const char *source)
{
    struct sd_call call = {.op = SD_WRITE, .descriptor = "new", .offset = start};
    for (; call.offset < end; call.offset += call.length) {
        const struct sd_page *page = &content->pages[call.offset / SD_PAGE];
        uint64_t most = sd_until_boundary(call.offset, end - call.offset, SD_CHUNK);
        call.length = sd_until_boundary(call.offset, most, SD_PAGE);
        if (!page->bytes)
            continue;
        call.data = page->bytes + call.offset % SD_PAGE;
        while (call.length < most && (++page)->bytes == call.data + call.length)
            call.length = SD_MIN(call.length + SD_PAGE, most);
        sd_program_add(program, call, source);
    }
}

/* An fsync of the stored part would also commit whatever else the program has done so far. */
static void add_contents(struct sd_program *program, const struct sd_entry *entry, const char *path,
                         uint64_t stored, const char *source)
{
    const struct sd_call open = {
        .op = SD_OPEN, .flags = SUNDEW_O_CREAT, .path = path, .descriptor = "new"};
    const struct sd_call writeback = {.op = SD_WRITEBACK,
                                      .flags = SD_STARTS | SD_WAITS | SD_OR_FSYNC,
                                      .descriptor = open.descriptor,
                                      .length = SD_MIN(stored, entry->content.size)};
    sd_program_add(program, open, source);
    add_writes(program, &entry->content, 0, writeback.length, source);
    if (writeback.length > 0)
        sd_program_add(program, writeback, source);
    add_writes(program, &entry->content, writeback.length, entry->content.size, source);
    uint64_t size = entry->content.size;
    if (size > 0 && !entry->content.pages[(size - 1) / SD_PAGE].bytes)
        sd_program_add(
            program,
            (struct sd_call){.op = SD_TRUNCATE, .descriptor = open.descriptor, .length = size},
            source);
    sd_program_add(program, (struct sd_call){.op = SD_CLOSE, .descriptor = open.descriptor},
                   source);
}

/* Directories first, then files from the oldest, then further names. */
static uint64_t rank_for_making(const struct sd_entry *items, size_t index)
{
    if (items[index].attributes.type == SUNDEW_DIRECTORY)
        return 0;
    if (items[index].first_link != index)
        return UINT64_MAX;
    return UINT64_C(1) + items[index].attributes.mtime;
}

static int compare_for_making(const void *first, const void *second, void *items)
{
    size_t a = *(const size_t *)first;
    size_t b = *(const size_t *)second;
    if (rank_for_making(items, a) != rank_for_making(items, b))
        return rank_for_making(items, a) < rank_for_making(items, b) ? -1 : 1;
    return a < b ? -1 : 1;
}

static const char *under(const char *prefix, const char *path, struct sd_arena *arena)
{
    return sd_arena_format(arena, "%s%s", prefix, path[1] ? path : "");
}

void sd_program_add_view(struct sd_program *program, const struct sd_view *view, const char *prefix,
                         const uint64_t *stored, const char *source, struct sd_arena *arena)
{
    size_t *order = SD_NEW(arena, size_t, view->count);
    for (size_t i = 0; i < view->count; i++)
        order[i] = i;
    qsort_r(order, view->count, sizeof *order, compare_for_making, view->items);
    for (size_t i = 0; i < view->count; i++) {
        const struct sd_entry *entry = &view->items[order[i]];
        const char *path = under(prefix, entry->path, arena);
        enum sundew_type type = entry->attributes.type;
        if (!*path)
            continue;
        if (entry->first_link != order[i])
            sd_program_add(
                program,
                (struct sd_call){.op = SD_LINK,
                                 .path = under(prefix, view->items[entry->first_link].path, arena),
                                 .new_path = path},
                source);
        else if (type == SUNDEW_FILE)
            add_contents(program, entry, path, stored ? stored[order[i]] : 0, source);
        else if (type == SUNDEW_SYMLINK)
            sd_program_add(program,
                           (struct sd_call){.op = SD_SYMLINK,
                                            .path = path,
                                            .target = sd_content_string(arena, &entry->content)},
                           source);
        else
            sd_program_add(program, (struct sd_call){.op = SD_MKDIR, .path = path}, source);
        if (type != SUNDEW_SYMLINK &&
            entry->attributes.mode != (type == SUNDEW_FILE ? SD_FILE_MODE : SD_DIRECTORY_MODE))
            sd_program_add(
                program,
                (struct sd_call){.op = SD_CHMOD, .path = path, .length = entry->attributes.mode},
                source);
    }
}

/* Marks the path's ancestors, the entry itself and, with `deep`, all that it holds. */
static void mark(const struct sd_view *view, const char *path, bool deep, bool *needed,
                 struct sd_arena *arena)
{
    size_t used = arena->used;
    size_t length = path ? strlen(path) : 0;
    for (size_t end = 1; end <= length; end++) {
        const struct sd_entry *entry =
            end == length || path[end] == '/'
                ? sd_view_find(view, sd_arena_substring(arena, path, end))
                : NULL;
        if (!entry)
            continue;
        needed[entry - view->items] = true;
        while (deep && end == length && ++entry < view->items + view->count &&
               strncmp(entry->path, path, length) == 0 && entry->path[length] == '/')
            needed[entry - view->items] = true;
    }
    sd_arena_release(arena, used);
}

static struct sd_view select_entries(const struct sd_view *view, const bool *needed, bool wanted,
                                     struct sd_arena *arena)
{
    struct sd_view part = {SD_NEW(arena, struct sd_entry, view->count), 0};
    for (size_t i = 0; i < view->count; i++) {
        if (needed[i] == wanted)
            part.items[part.count++] = view->items[i];
    }
    sd_view_finish(&part);
    return part;
}

/* The set-up makes files from the oldest, so each bystander's age lies between two of its calls. */
static void date_bystanders(struct sd_program *program, const struct sd_view *touched)
{
    uint64_t ranks = SD_MAX(program->bystanders.count + touched->count, (size_t)TICK - 1);
    SD_VEC(const struct sd_call *) opens = {0};
    SD_EACH(recorded, program->calls) {
        if (recorded->call.op == SD_OPEN)
            SD_PUSH(opens, &recorded->call);
    }
    SD_EACH(entry, program->bystanders) {
        size_t low = 0;
        for (size_t high = opens.count; low < high;) {
            size_t middle = (low + high) / 2;
            if (sd_view_find(touched, opens.items[middle]->path)->attributes.mtime <
                entry->attributes.mtime)
                low = middle + 1;
            else
                high = middle;
        }
        size_t older = low < opens.count ? opens.items[low]->stamp - 1 : program->calls.count;
        uint64_t age = (entry->attributes.mtime * (TICK - UINT64_C(1)) + ranks - 1) / ranks;
        entry->attributes.mtime = (uint32_t)(age + SD_MIN(older, (size_t)LAST_TICK) * TICK);
    }
    free(opens.items);
}

void sd_program_set_up(struct sd_program *program, const struct sd_view *initial,
                       struct sd_arena *arena)
{
    bool *needed = SD_NEW(arena, bool, initial->count);
    needed[0] = true;
    SD_EACH(recorded, program->calls) {
        mark(initial, recorded->call.path, recorded->call.op == SD_RENAME, needed, arena);
        mark(initial, recorded->call.new_path, false, needed, arena);
    }
    for (size_t i = 0; i < initial->count; i++)
        needed[initial->items[i].first_link] |= needed[i];
    for (size_t i = 0; i < initial->count; i++) {
        if (needed[initial->items[i].first_link])
            mark(initial, initial->items[i].path, false, needed, arena);
    }
    program->bystanders = select_entries(initial, needed, false, arena);
    struct sd_view touched = select_entries(initial, needed, true, arena);

    struct sd_program recorded = *program;
    program->calls.items = NULL;
    program->calls.count = program->calls.capacity = 0;
    sd_program_add_view(program, &touched, "", NULL, "", arena);
    sd_program_add(program, (struct sd_call){.op = SD_REMOUNT}, "");
    program->setup_count = program->calls.count;
    date_bystanders(program, &touched);
    SD_EACH(print, program->prints)
        print->call_count += program->setup_count;
    SD_EACH(call, recorded.calls) {
        sd_program_add(program, call->call, call->source);
        SD_LAST(program->calls).continues = call->continues;
        SD_LAST(program->calls).site = call->site;
    }
    free(recorded.calls.items);
}

uint32_t sd_program_apply(struct sd_tree *tree, const struct sd_call *call, struct sd_arena *arena)
{
    struct sd_call steps[SD_STEP_LIMIT];
    uint32_t changed = SD_NO_NODE;
    for (size_t i = 0, count = sd_call_steps(call, steps); i < count; i++) {
        struct sd_call step = sd_tree_complete(tree, &steps[i]);
        bool changes =
            sd_op_is(step.op, SD_EDITS_DATA) || (step.op == SD_OPEN && step.flags & SUNDEW_O_TRUNC);
        if (sd_tree_apply(tree, &step, arena) >= 0 && changes)
            changed = sd_tree_descriptor(tree, step.descriptor)->node;
    }
    return changed;
}

uint64_t sd_program_printed(const struct sd_program *program, size_t call_count)
{
    size_t low = 0;
    for (size_t high = program->prints.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (program->prints.items[middle].call_count <= call_count)
            low = middle + 1;
        else
            high = middle;
    }
    return low > 0 ? program->prints.items[low - 1].size : 0;
}

/* As in .gitignore, a pattern without a slash is for a name in any directory. */
static bool matches(const char *pattern, const char *path)
{
    if (strchr(pattern, '/'))
        return fnmatch(pattern + (*pattern == '/'), path + 1, FNM_PATHNAME | FNM_LEADING_DIR) == 0;
    for (const char *slash = path; slash; slash = strchr(slash + 1, '/')) {
        if (fnmatch(pattern, slash + 1, FNM_PATHNAME | FNM_LEADING_DIR) == 0)
            return true;
    }
    return false;
}

bool sd_program_ignores(const struct sd_program *program, const char *path)
{
    SD_EACH(pattern, program->ignored) {
        if (path[0] && path[1] && matches(*pattern, path))
            return true;
    }
    return false;
}

uint64_t sd_program_bytes(const struct sd_program *program)
{
    uint64_t bytes = 0;
    SD_EACH(recorded, program->calls)
        bytes += recorded->call.op == SD_WRITE || recorded->call.op == SD_FALLOCATE
                     ? recorded->call.length
                     : 0;
    return bytes;
}

static uint32_t age_of(const struct sd_program *program, uint32_t mtime)
{
    uint32_t stamp = (SD_MAX(mtime, sd_stamp_time(0)) - sd_stamp_time(0)) /
                     (sd_stamp_time(1) - sd_stamp_time(0));
    if (stamp <= program->setup_count)
        return SD_MIN(stamp, (uint32_t)LAST_TICK) * TICK;
    return (uint32_t)(SD_MIN(program->setup_count, (size_t)LAST_TICK) + 1) * TICK + stamp;
}

struct sd_view sd_program_whole(const struct sd_program *program, const struct sd_view *view,
                                struct sd_arena *arena)
{
    struct sd_view whole = {SD_NEW(arena, struct sd_entry, view->count + program->bystanders.count),
                            0};
    const struct sd_view *parts[] = {view, &program->bystanders};
    for (size_t i = 0; i < SD_COUNT(parts); i++) {
        SD_EACH(entry, *parts[i]) {
            whole.items[whole.count] = *entry;
            if (parts[i] == view)
                whole.items[whole.count].attributes.mtime =
                    age_of(program, entry->attributes.mtime);
            whole.items[whole.count++].inode = 2 * entry->first_link + i + 1;
        }
    }
    sd_view_finish(&whole);
    return whole;
}
