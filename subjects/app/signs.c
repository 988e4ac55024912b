#include "subjects/app/signs.h"

#include <inttypes.h>
#include <string.h>

struct signing {
    struct sd_app_signs *signs;
    struct sd_crash_trees *crash_trees;
    size_t made;
    struct sd_words parts;
    struct sd_arena *arena;
};

static bool is_path(const char *path, const char *wanted)
{
    return path && strcmp(path, wanted) == 0;
}

/* How the call with this index destroys what the path held, or NULL. If no later call has, the path
 * then led to `node`. */
static const char *destruction(const struct sd_crash_trees *crash_trees, size_t index,
                               const char *path, uint32_t node)
{
    const struct sd_call *call = &crash_trees->program->calls.items[index].call;
    const struct sd_change *change = &crash_trees->changes.by_call[index];
    if (call->op == SD_RENAME && is_path(call->new_path, path))
        return "replaced";
    if (call->op == SD_RENAME_EXCHANGE &&
        (is_path(call->path, path) || is_path(call->new_path, path)))
        return "replaced";
    if ((call->op == SD_RENAME || call->op == SD_UNLINK) && is_path(call->path, path))
        return "removed";
    if (!sd_changes_data(change) || change->node != node)
        return NULL;
    if (change->size.after < change->size.before)
        return "truncated";
    return call->op == SD_WRITE && call->offset < change->size.before ? "overwritten" : NULL;
}

static bool is_temporary(const struct signing *signing, const char *path)
{
    return sd_live_tree_find(&signing->signs->initial, path) == SD_NO_NODE &&
           !sd_view_find(&signing->crash_trees->final, path);
}

static void add_damage(struct signing *signing, const char *path, const char *damage)
{
    const struct sd_crash_trees *crash_trees = signing->crash_trees;
    uint32_t node = sd_live_tree_find(&signing->signs->at_crash, path);
    const char *cause = NULL;
    for (size_t i = signing->made; !cause && i-- > crash_trees->program->setup_count;)
        cause = destruction(crash_trees, i, path, node);
    if (is_temporary(signing, path))
        path = "temporary";
    SD_PUSH(signing->parts,
            sd_arena_format(signing->arena, "%s, %s: %s", damage, cause ? cause : "intact", path));
}

/* The path that the call with this index changes, or NULL. A file is named as in `later`. */
static const char *changed_path(const struct signing *signing, size_t index,
                                const struct sd_view *later)
{
    const struct sd_call *call = &signing->crash_trees->program->calls.items[index].call;
    const struct sd_change *change = &signing->crash_trees->changes.by_call[index];
    if (call->op == SD_RENAME && is_temporary(signing, call->new_path))
        return call->path;
    if (call->op == SD_RENAME || call->op == SD_LINK)
        return call->new_path;
    if (change->kind == SD_CHANGES_NAMES)
        return call->path;
    SD_EACH(entry, *later) {
        if (sd_changes_data(change) && entry->inode == (uint64_t)change->node + 1)
            return entry->path;
    }
    return NULL;
}

/* A check command may object to a snapshot itself, such as one with only the first of two files
 * updated. No path is damaged then, so the last change tells one such bug from another. */
static void add_last_change(struct signing *signing, size_t call_count,
                            const struct sd_view *snapshot)
{
    for (size_t i = call_count; i-- > signing->crash_trees->program->setup_count;) {
        const char *path = changed_path(signing, i, snapshot);
        if (path && !is_temporary(signing, path)) {
            SD_PUSH(signing->parts, sd_arena_format(signing->arena, "changed last: %s", path));
            return;
        }
    }
}

/* NULL if nothing is wrong with it. */
static const char *damage_of(const struct sd_entry *wanted, const struct sd_entry *found)
{
    if (!found)
        return "missing";
    if (found->content.size != wanted->content.size)
        return found->content.size < wanted->content.size ? "short" : "long";
    return sd_count_wrong_bytes(&found->content, &wanted->content) > 0 ? "wrong" : NULL;
}

/* The count of lost bytes looks only at what files lack. */
static void list_damage(struct signing *signing, const struct sd_crash_tree *tree,
                        enum sd_kind kind)
{
    struct sd_crash_trees *crash_trees = signing->crash_trees;
    const struct sd_view crash_tree = sd_crash_tree_view(tree, signing->arena);
    struct sd_view expected = crash_trees->final;
    if (kind != SD_DURABILITY) {
        size_t count = sd_crash_trees_nearest(crash_trees, tree);
        expected = sd_live_tree_view(sd_crash_trees_after(crash_trees, count), signing->arena);
        if (kind == SD_CHECK_FAILS)
            add_last_change(signing, count, &expected);
    }
    SD_EACH(wanted, expected) {
        const struct sd_entry *found = sd_view_find(&crash_tree, wanted->path);
        const char *damage = damage_of(wanted, found);
        if (kind == SD_DATA_LOSS && wanted->content.size == 0)
            continue;
        if (!damage && kind != SD_DATA_LOSS && crash_trees->compares_modes &&
            found->attributes.mode != wanted->attributes.mode)
            damage = "mode";
        if (damage)
            add_damage(signing, wanted->path, damage);
    }
    SD_EACH(found, crash_tree) {
        if (kind != SD_DATA_LOSS && !sd_view_find(&expected, found->path))
            add_damage(signing, found->path, "extra");
    }
}

/* What the command has printed follows a colon. Its numbers, hashes and paths are left out. */
static const char *steady_words(const char *objection, struct sd_arena *arena)
{
    char *rest = sd_arena_string(arena, objection);
    struct sd_text text = {0};
    sd_text_add(&text, "%s", strsep(&rest, ":"));
    while (rest) {
        const char *word = strsep(&rest, " ");
        if (*word && !strpbrk(word, "0123456789/"))
            sd_text_add(&text, " %s", word);
    }
    return sd_text_finish(&text, arena);
}

static const char *name_program(const struct sd_program *program, struct sd_arena *arena)
{
    return basename(sd_arena_substring(arena, program->command, strcspn(program->command, " ")));
}

static XXH128_hash_t chain(XXH128_hash_t digest, const char *text)
{
    XXH128_hash_t added = sd_digest_string(text);
    return SD_DIGEST(SD_DIGEST_WORDS(digest), SD_DIGEST_WORDS(added));
}

void sd_app_signs_add(struct sd_app_signs *signs, struct sd_crash_trees *crash_trees,
                      const struct sd_crash_tree *tree, size_t made,
                      const struct sd_problem *problem, struct sd_arena *scratch)
{
    struct signing signing = {
        .signs = signs, .crash_trees = crash_trees, .made = made, .arena = scratch};
    if (!signs->changes.program) {
        sd_changes_init(&signs->changes, crash_trees->program);
        sd_live_tree_init(&signs->initial, &signs->changes, false);
        sd_live_tree_init(&signs->at_crash, &signs->changes, false);
    }
    sd_live_tree_seek(&signs->at_crash, SD_MAX(made, crash_trees->program->setup_count));
    XXH128_hash_t digest = sd_digest_string(name_program(crash_trees->program, scratch));
    digest = chain(digest, sd_kind_names[problem->kind]);
    if (problem->kind == SD_CHECK_FAILS)
        digest = chain(digest, steady_words(problem->text, scratch));
    list_damage(&signing, tree, problem->kind);
    sd_words_sort(&signing.parts);
    SD_EACH(part, signing.parts)
        digest = chain(digest, *part);
    /* An objection alone may not say which files are meant. */
    const char *text = problem->text;
    if (problem->kind == SD_CHECK_FAILS && signing.parts.count > 0)
        text =
            sd_arena_format(scratch, "%s (%s)", text, sd_words_join(&signing.parts, "; ", scratch));
    free(signing.parts.items);
    if (sd_digest_map_put(&signs->known, digest, 1))
        return;
    const struct sd_sign sign = {.name = sd_arena_format(signs->arena, "%016" PRIx64 "%016" PRIx64,
                                                         digest.high64, digest.low64),
                                 .problem = sd_printable(signs->arena, text)};
    SD_PUSH(signs->found, (struct sd_app_sign){.kind = problem->kind, .sign = sign});
}

void sd_app_signs_attach(const struct sd_app_signs *signs, struct sd_report *report)
{
    SD_EACH(finding, report->findings) {
        finding->signs.items = SD_NEW(signs->arena, struct sd_sign, signs->found.count + 1);
        finding->signs.count = 0;
    }
    SD_EACH(found, signs->found) {
        struct sd_finding *owner = report->findings.items;
        SD_EACH(finding, report->findings)
            owner = finding->kind == found->kind ? finding : owner;
        owner->signs.items[owner->signs.count++] = found->sign;
    }
    /* An entry without any sign would accept them all. */
    SD_EACH(finding, report->findings) {
        if (finding->signs.count == 0)
            finding->signs.items[finding->signs.count++] =
                (struct sd_sign){.name = "unlisted", .problem = finding->problem};
    }
}

void sd_app_signs_free(struct sd_app_signs *signs)
{
    sd_live_tree_free(&signs->initial);
    sd_live_tree_free(&signs->at_crash);
    sd_changes_free(&signs->changes);
    free(signs->found.items);
    sd_digest_map_free(&signs->known);
}
