#include "subjects/app/data_file.h"

#include "base/file.h"
#include "sim/record/program/spool.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <xxhash.h>

enum {
    INLINE_BYTES = 32 << 20
};

void sd_visit_kept_chunks(const struct sd_program *program, const struct sd_entry *bystander,
                          sd_bytes_visitor *visit, void *context)
{
    const struct sd_content *content = &bystander->content;
    if (content->size == 0 || sd_words_hold(&program->withheld, bystander->path))
        return;
    uint8_t *chunk = sd_alloc(SD_MIN(content->size, (uint64_t)SD_CHUNK));
    for (uint64_t start = 0; start < content->size; start += SD_CHUNK) {
        if (program->is_unread && program->is_unread[start / SD_CHUNK])
            continue;
        size_t size = SD_MIN(content->size - start, (uint64_t)SD_CHUNK);
        sd_content_read(content, start, chunk, size);
        visit(context, chunk, size);
    }
    free(chunk);
}

static void visit_all(const struct sd_program *program, sd_bytes_visitor *visit, void *context)
{
    SD_EACH(recorded, program->calls) {
        if (recorded->call.op == SD_WRITE && !recorded->is_withheld)
            visit(context, recorded->call.data, recorded->call.length);
    }
    SD_EACH(bystander, program->bystanders) {
        if (program->check)
            sd_visit_kept_chunks(program, bystander, visit, context);
    }
}

static void count(void *total, const uint8_t *bytes, size_t size)
{
    (void)bytes;
    *(uint64_t *)total += size;
}

bool sd_needs_data_file(const struct sd_program *program)
{
    uint64_t total = 0;
    visit_all(program, count, &total);
    return total > INLINE_BYTES;
}

const char *sd_data_file_path(const char *trace, struct sd_arena *arena)
{
    return sd_arena_format(arena, "%s.data", trace);
}

static const char *digest_text(XXH128_hash_t digest, struct sd_arena *arena)
{
    return sd_arena_format(arena, "%016" PRIx64 "%016" PRIx64, digest.high64, digest.low64);
}

static void hash(void *state, const uint8_t *bytes, size_t size)
{
    XXH3_128bits_update(state, bytes, size);
}

const char *sd_data_file_digest(const struct sd_program *program, struct sd_arena *arena)
{
    XXH3_state_t *state = XXH3_createState();
    XXH3_128bits_reset(state);
    visit_all(program, hash, state);
    const char *text = digest_text(XXH3_128bits_digest(state), arena);
    XXH3_freeState(state);
    return text;
}

static void append(void *text, const uint8_t *bytes, size_t size)
{
    sd_text_bytes(text, (const char *)bytes, size);
}

enum sd_status sd_data_file_write(const struct sd_program *program, const char *path,
                                  struct sd_error *err)
{
    struct sd_text all = {0};
    visit_all(program, append, &all);
    enum sd_status status = sd_write_file(path, all.items, all.count, err);
    free(all.items);
    return status;
}

static enum sd_status fail_as_foreign(const char *path, struct sd_error *err)
{
    return sd_fail(err, SD_EINPUT, "%.500s is damaged, or holds the data of another trace", path);
}

enum sd_status sd_data_file_read(const char *path, const char *digest, struct sd_arena *arena,
                                 struct sd_data_file *file, struct sd_error *err)
{
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (exists && (!S_ISREG(status.st_mode) ||
                   (uint64_t)status.st_size > SD_FOLDER_BYTE_LIMIT + SD_WRITTEN_BYTE_LIMIT))
        return fail_as_foreign(path, err);
    FILE *stream = exists ? fopen(path, "rbe") : NULL;
    if (!stream)
        return sd_fail(err, SD_EINPUT, "the trace's data must lie beside it, in %.500s: %s", path,
                       strerror(errno));
    uint8_t *bytes = sd_spool_take(&(struct sd_spool){.arena = arena}, (size_t)status.st_size);
    size_t size = fread(bytes, 1, (size_t)status.st_size, stream);
    fclose(stream);
    if (strcmp(digest, digest_text(XXH3_128bits(bytes, size), arena)) != 0)
        return fail_as_foreign(path, err);
    *file = (struct sd_data_file){.next = bytes, .left = size};
    return SD_OK;
}

enum sd_status sd_data_file_take(struct sd_data_file *file, uint64_t size, const uint8_t **bytes,
                                 struct sd_error *err)
{
    if (size > file->left)
        return sd_fail(err, SD_EINPUT, "this needs more bytes than the trace's data file has left");
    *bytes = file->next;
    file->next += size;
    file->left -= size;
    return SD_OK;
}
