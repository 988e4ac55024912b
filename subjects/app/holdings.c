#include "subjects/app/holdings.h"

#include "models/reference/live_tree.h"
#include "subjects/app/profile.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    NAMED_FILES = 4,
    TELLING_RUN = 4
};

static bool is_closed(const struct sd_attributes *attributes)
{
    return (attributes->type == SUNDEW_FILE && !(attributes->mode & S_IROTH)) ||
           (attributes->type == SUNDEW_DIRECTORY && !(attributes->mode & S_IXOTH));
}

static bool has_closed_node(const struct sd_live_tree *tree)
{
    for (size_t i = 0; i < tree->changes->nodes.count; i++) {
        if (tree->changes->nodes.items[i].call < tree->call_count &&
            is_closed(&tree->nodes[i].attributes))
            return true;
    }
    return false;
}

/* A file counts with its first mode and its last, since many a program keeps a new file to itself
 * only until it is complete. */
static bool touches_private_file(const struct sd_program *program)
{
    struct sd_changes changes;
    struct sd_live_tree tree;
    sd_changes_init(&changes, program);
    sd_live_tree_init(&tree, &changes, false);
    bool found = has_closed_node(&tree);
    sd_live_tree_seek(&tree, program->calls.count);
    found = found || has_closed_node(&tree);
    sd_live_tree_free(&tree);
    sd_changes_free(&changes);
    return found;
}

static bool holds_private_data(const struct sd_program *program)
{
    SD_EACH(entry, program->bystanders) {
        if (program->check && is_closed(&entry->attributes) &&
            !sd_words_hold(&program->withheld, entry->path))
            return true;
    }
    return program->is_private || touches_private_file(program);
}

/* Empties the list. */
static void add_files(struct sd_text *text, struct sd_words *paths, struct sd_arena *arena)
{
    sd_words_sort(paths);
    for (size_t i = 0; i < SD_MIN(paths->count, (size_t)NAMED_FILES); i++)
        sd_text_add(text, "%s%s", i ? ", " : "", sd_quoted(arena, paths->items[i]));
    if (paths->count > NAMED_FILES)
        sd_text_add(text, " and %zu more", paths->count - NAMED_FILES);
    paths->count = 0;
}

/* The set-up writes a file just after it opens it. */
static struct sd_words list_withheld(const struct sd_program *program)
{
    struct sd_words paths = {0};
    for (size_t i = 1; i < program->setup_count; i++) {
        const struct sd_call *previous = &program->calls.items[i - 1].call;
        if (program->calls.items[i].is_withheld && previous->op == SD_OPEN)
            SD_PUSH(paths, previous->path);
    }
    sd_words_sort(&paths);
    return paths;
}

struct sd_holdings sd_program_holdings(const struct sd_settings *settings, struct sd_arena *arena)
{
    const struct sd_program *program = sd_program_of(settings);
    struct sd_text text = {0};
    struct sd_words paths = {0};
    struct sd_words idle = list_withheld(program);
    SD_EACH(recorded, program->calls) {
        const char *path = recorded->call.path;
        if (recorded->call.op == SD_OPEN && !sd_starts_with(path, SD_SPARE_NAME) &&
            !sd_words_hold(&idle, path))
            SD_PUSH(paths, path);
    }
    size_t withheld = idle.count + program->withheld.count;
    free(idle.items);
    sd_text_add(&text, "the program's calls with their data%s%s",
                program->prints.count ? ", its output" : "", paths.count ? ", and " : "");
    add_files(&text, &paths, arena);
    SD_EACH(entry, program->bystanders) {
        if (program->check && entry->attributes.type == SUNDEW_FILE &&
            !sd_words_hold(&program->withheld, entry->path))
            SD_PUSH(paths, entry->path);
    }
    sd_text_add(&text, "%s", paths.count ? "; for the check, " : "");
    add_files(&text, &paths, arena);
    free(paths.items);
    if (withheld > 0)
        sd_text_add(&text, "; the name and size of %zu more file%s", withheld, sd_plural(withheld));
    bool is_private = holds_private_data(program);
    if (is_private)
        sd_text_add(&text, "; some of this is private");
    return (struct sd_holdings){.text = sd_printable(arena, sd_text_finish(&text, arena)),
                                .is_private = is_private};
}

/* Whether the digits hold a run of the write's bytes, at their offset, or all that they overlap. */
static bool shows_write(const struct sd_call *write, uint64_t offset, const char *digits)
{
    uint64_t first = SD_MAX(offset, write->offset);
    uint64_t end = SD_MIN(offset + strlen(digits) / 2, write->offset + write->length);
    uint64_t run = 0;
    for (uint64_t at = first; at < end; at++) {
        char own[3];
        snprintf(own, sizeof own, "%02x", write->data[at - write->offset]);
        run = memcmp(own, digits + 2 * (at - offset), 2) == 0 ? run + 1 : 0;
        if (run >= SD_MIN(end - first, (uint64_t)TELLING_RUN))
            return true;
    }
    return false;
}

static bool shows_withheld(const struct sd_program *program, const struct sd_shown_bytes *bytes)
{
    SD_EACH(recorded, program->calls) {
        const struct sd_call *call = &recorded->call;
        if (recorded->is_withheld && call->op == SD_WRITE && call->data &&
            (shows_write(call, bytes->offset, bytes->allowed) ||
             shows_write(call, bytes->offset, bytes->found)))
            return true;
    }
    return false;
}

static void withhold_in_trees(const struct sd_program *program, const struct sd_finding *part)
{
    SD_EACH(tree, part->allowed) {
        size_t kept = 0;
        SD_EACH(bytes, tree->bytes) {
            if (!shows_withheld(program, bytes))
                tree->bytes.items[kept++] = *bytes;
        }
        tree->bytes.count = kept;
    }
}

void sd_withhold_shown_bytes(const struct sd_program *program, const struct sd_finding *finding)
{
    withhold_in_trees(program, finding);
    SD_EACH(part, finding->parts)
        withhold_in_trees(program, part);
}
