#include "explore/fuzz/corpus.h"

#include "base/file.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

enum {

    TOURNAMENT = 64,
    READ_PRIORITY = 2,
    EFFORT_PER_BYTE = 200
};

static const char head[] = "# sundew seed ";
static const char tail[] = "# end\n";
static const char suffix[] = ".seed";

void sd_corpus_free(struct sd_corpus *corpus)
{
    SD_EACH(seed, corpus->seeds) {
        free(seed->text);
        free(seed->path);
    }
    free(corpus->seeds.items);
    sd_digest_map_free(&corpus->names);
    sd_digest_map_free(&corpus->texts);
}

static bool is_ahead(const struct sd_seed *a, const struct sd_seed *b)
{
    return a->spent * b->priority > b->spent * a->priority;
}

static int compare_staleness(const void *a, const void *b)
{
    int order = is_ahead(a, b) - is_ahead(b, a);
    return order ? order
                 : strcmp(((const struct sd_seed *)a)->text, ((const struct sd_seed *)b)->text);
}

void sd_corpus_trim(struct sd_corpus *corpus)
{
    if (corpus->bytes <= corpus->byte_limit)
        return;
    qsort(corpus->seeds.items, corpus->seeds.count, sizeof *corpus->seeds.items, compare_staleness);
    while (corpus->bytes > corpus->byte_limit - corpus->byte_limit / 8) {
        struct sd_seed *stalest = &corpus->seeds.items[--corpus->seeds.count];
        corpus->bytes -= strlen(stalest->text);
        free(stalest->text);
        free(stalest->path);
    }
}

void sd_corpus_add(struct sd_corpus *corpus, const char *text, unsigned priority, uint64_t spent)
{
    corpus->bytes += strlen(text);
    SD_PUSH(corpus->seeds,
            (struct sd_seed){.text = sd_strdup(text), .priority = priority, .spent = spent});
}

size_t sd_corpus_pick(const struct sd_corpus *corpus, struct sd_random *random)
{
    size_t best = sd_random_below(random, corpus->seeds.count);
    for (unsigned i = 1; i < TOURNAMENT; i++) {
        size_t rival = sd_random_below(random, corpus->seeds.count);
        best = is_ahead(&corpus->seeds.items[best], &corpus->seeds.items[rival]) ? rival : best;
    }
    return best;
}

enum sd_status sd_seed_unwrap(char **text, const char **target, struct sd_error *err)
{
    *target = NULL;
    if (!sd_starts_with(*text, head))
        return SD_OK;
    uint64_t version;
    size_t length = strlen(*text);
    while (length > 0 && strchr(" \t\n", (*text)[length - 1]))
        length--;
    size_t tail_length = strlen(tail) - 1;
    bool is_whole = memcmp(*text + length - tail_length, tail, tail_length) == 0;
    char *number = sd_next_line(text) + strlen(head);
    char *end = number - strlen(head) + length - tail_length;
    char *rest = number;
    strsep(&rest, " \t");
    *target = rest ? rest : "";
    if (!sd_parse_number(number, &version) || version != SD_SEED_VERSION)
        return sd_fail(err, SD_EINPUT, "it has version '%.20s', and this Sundew reads version %d",
                       number, SD_SEED_VERSION);
    if (!is_whole || !*text || end < *text)
        return sd_fail(err, SD_EINPUT, "it is cut short: the last line is not `# end`");
    *end = '\0';
    return SD_OK;
}

/* A seed that fails has a second file. */
static bool is_new_text(struct sd_corpus *corpus, const char *text, bool has_failed)
{
    XXH128_hash_t digest = sd_digest_string(text);
    return !sd_digest_map_put(&corpus->texts, SD_DIGEST(SD_DIGEST_WORDS(digest), has_failed), 1);
}

static enum sd_status read_seed(struct sd_corpus *corpus, const char *path, struct sd_arena *arena,
                                struct sd_error *err)
{
    struct stat status;
    char *text;
    const char *target;
    if (stat(path, &status) == 0 &&
        (!S_ISREG(status.st_mode) || status.st_size > SD_SEED_SIZE_LIMIT))
        return sd_fail(err, SD_EINPUT, "%s: a seed is a file of at most %d bytes", path,
                       SD_SEED_SIZE_LIMIT);
    SD_TRY(sd_read_text(path, arena, &text, err));
    SD_TRY(corpus->accepts(text, path, err));
    if (sd_seed_unwrap(&text, &target, err) != SD_OK) {
        sd_error_locate(err, path, 0);
        return SD_EINPUT;
    }
    sd_corpus_add(corpus, text, READ_PRIORITY, strlen(text) * EFFORT_PER_BYTE);
    struct sd_seed *seed = &SD_LAST(corpus->seeds);
    seed->has_failed = sd_starts_with(strrchr(path, '/') + 1, SD_FAILING_PREFIX);
    is_new_text(corpus, text, seed->has_failed);
    if (target && strcmp(target, corpus->target) == 0 && !seed->has_failed)
        seed->path = sd_strdup(path);
    return SD_OK;
}

static bool is_new_name(struct sd_corpus *corpus, const char *name)
{
    return !sd_digest_map_put(&corpus->names, sd_digest_string(name), 1);
}

void sd_corpus_read(struct sd_corpus *corpus, struct sd_arena *arena, struct sd_words *complaints,
                    struct sd_words *lost_failures)
{
    struct sd_arena scratch = {0};
    struct sd_words names = {0};
    if (corpus->folder)
        sd_list_folder(corpus->folder, suffix, &scratch, &names);
    size_t used = scratch.used;
    SD_EACH(name, names) {
        struct sd_error err;
        if (is_new_name(corpus, *name) &&
            read_seed(corpus, sd_arena_format(&scratch, "%s/%s%s", corpus->folder, *name, suffix),
                      &scratch, &err) != SD_OK) {
            const char *complaint = sd_printable(arena, err.message);
            SD_PUSH(*complaints, complaint);
            if (sd_starts_with(*name, SD_FAILING_PREFIX))
                SD_PUSH(*lost_failures, complaint);
        }
        sd_arena_release(&scratch, used);
    }
    free(names.items);
    sd_arena_free(&scratch);
}

enum sd_status sd_corpus_save(struct sd_corpus *corpus, const char *prefix, const char *text,
                              struct sd_error *err)
{
    if (!corpus->folder || !is_new_text(corpus, text, strcmp(prefix, SD_FAILING_PREFIX) == 0))
        return SD_OK;
    struct sd_arena arena = {0};
    uint64_t number = XXH3_64bits(text, strlen(text));
    const char *name;
    do
        name = sd_arena_format(&arena, "%s%016" PRIx64, prefix, number++);
    while (!is_new_name(corpus, name));
    const char *framed =
        sd_arena_format(&arena, "%s%d %s\n%s%s", head, SD_SEED_VERSION, corpus->target, text, tail);
    enum sd_status status =
        sd_write_file(sd_arena_format(&arena, "%s/%s%s", corpus->folder, name, suffix), framed,
                      strlen(framed), err);
    sd_arena_free(&arena);
    return status;
}
