#include "sim/machine/fsck.h"

#include "sim/machine/run.h"
#include "sim/machine/shadows.h"
#include "sim/machine/trail.h"

#include <assert.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static const uint8_t zeros[SD_IMAGE_BLOCK];

static size_t size_at(uint64_t offset)
{
    return SD_MIN((uint64_t)SD_IMAGE_BLOCK, sd_memory.device_size - offset);
}

static bool is_undecided(uint64_t offset)
{
    return !sd_trail && sd_shadows_of(SD_DEVICE_START + offset, size_at(offset)).any & SD_UNDECIDED;
}

static void decide_all(void)
{
    SD_EACH(page, sd_memory.device_pages) {
        if (is_undecided(*page))
            sd_memory_inspect(sd_address(SD_DEVICE_START + *page), size_at(*page));
    }
}

/* The result may lie in `spare`. */
static const uint8_t *read_page(uint64_t offset, enum sd_completion completion,
                                uint8_t spare[SD_IMAGE_BLOCK])
{
    uint64_t start = SD_DEVICE_START + offset;
    if (!is_undecided(offset))
        return sd_address(start);
    assert(completion != SD_DECIDED);
    const struct sd_decider *decider = &sd_memory.decider;
    for (size_t i = 0; i < size_at(offset); i++) {
        spare[i] = *sd_address(start + i);
        if (*sd_shadow(start + i) & SD_UNDECIDED)
            spare[i] = decider->guess(decider->context, sd_memory.origins[start + i],
                                      completion == SD_NEWEST);
    }
    return spare;
}

static const uint8_t *start_at(uint64_t offset)
{
    return sd_memory.start ? sd_memory.start->bytes + offset : zeros;
}

/* Of how it differs from the start, so it does not depend on which pages have been touched. */
static XXH128_hash_t digest_device(enum sd_completion completion)
{
    XXH128_hash_t sum = {0};
    uint8_t spare[SD_IMAGE_BLOCK];
    SD_EACH(page, sd_memory.device_pages) {
        const uint8_t *bytes = read_page(*page, completion, spare);
        if (memcmp(bytes, start_at(*page), size_at(*page)) != 0)
            sd_digest_add(&sum, XXH3_128bits_withSeed(bytes, size_at(*page), *page));
    }
    return sum;
}

/* The file lies in memory, and the checker inherits it. So nothing is ever left behind. */
static enum sd_status write_file(struct sd_fsck *fsck, enum sd_completion completion,
                                 const char **path, struct sd_error *err)
{
    if (fsck->owner != getpid()) {
        int file = memfd_create("image", 0);
        if (file < 0)
            return sd_fail(err, SD_ESYSTEM, "cannot make a file in memory: %s", strerror(errno));
        if (fsck->owner)
            close(fsck->file);
        fsck->file = file;
        fsck->owner = getpid();
        fsck->holds_start = false;
    }
    *path = sd_arena_format(&fsck->arena, "/proc/self/fd/%d", fsck->file);
    const struct sd_device_image blank = {.size = sd_memory.device_size};
    if (!fsck->holds_start)
        SD_TRY(sd_device_image_write(sd_memory.start ? sd_memory.start : &blank, *path, err));
    fsck->holds_start = !fsck->writes;
    uint8_t spare[SD_IMAGE_BLOCK];
    SD_EACH(page, sd_memory.device_pages) {
        size_t size = size_at(*page);
        if (pwrite(fsck->file, read_page(*page, completion, spare), size, (off_t)*page) !=
            (ssize_t)size)
            return sd_fail(err, SD_ESYSTEM, "cannot write a file in memory: %s", strerror(errno));
    }
    return SD_OK;
}

/* Every page that is not all zeros, before or after, is compared. */
static void list_changes(struct sd_fsck *fsck, const struct sd_device_image *after,
                         struct sd_fsck_result *result)
{
    SD_VEC(struct sd_fsck_change) changes = {0};
    SD_EACH(block, after->blocks) {
        if (memcmp(after->bytes + *block, start_at(*block), size_at(*block)) != 0)
            sd_memory_populate(SD_DEVICE_START + *block, 1);
    }
    for (size_t i = 0; sd_memory.start && i < sd_memory.start->blocks.count; i++) {
        uint64_t block = sd_memory.start->blocks.items[i];
        if (memcmp(after->bytes + block, zeros, size_at(block)) == 0)
            sd_memory_populate(SD_DEVICE_START + block, 1);
    }
    SD_EACH(page, sd_memory.device_pages) {
        const uint8_t *bytes = after->bytes + *page;
        if (memcmp(bytes, sd_address(SD_DEVICE_START + *page), size_at(*page)) != 0)
            SD_PUSH(changes, (struct sd_fsck_change){
                                 .offset = *page,
                                 .bytes = sd_arena_copy(&fsck->arena, bytes, size_at(*page))});
    }
    result->items = SD_KEEP(&fsck->arena, changes);
    result->count = changes.count;
    free(changes.items);
}

static enum sd_status run(struct sd_fsck *fsck, enum sd_completion completion,
                          struct sd_fsck_result *result, struct sd_error *err)
{
    const char *path;
    SD_TRY(write_file(fsck, completion, &path, err));
    SD_TRY(sd_port_command_run(fsck->command, path, &fsck->arena, &result->run, err));
    if (!fsck->writes)
        return SD_OK;
    struct sd_device_image after;
    enum sd_status status = sd_device_image_read(&after, path, err);
    if (status == SD_OK && after.size != sd_memory.device_size)
        status = sd_fail(err, SD_EINPUT, "%.200s has changed the size of the image",
                         fsck->command->name);
    if (status == SD_OK)
        list_changes(fsck, &after, result);
    sd_device_image_free(&after);
    return status;
}

static void apply(const struct sd_fsck_result *result)
{
    SD_EACH(change, *result) {
        uint64_t start = SD_DEVICE_START + change->offset;
        sd_memory_save(start, size_at(change->offset));
        memcpy(sd_address(start), change->bytes, size_at(change->offset));
    }
}

enum sd_status sd_fsck_run(struct sd_fsck *fsck, enum sd_completion completion,
                           const struct sd_fsck_result **result, struct sd_error *err)
{
    assert(completion == SD_DECIDED || !fsck->writes);
    /* An untouched page then reads as zeros, as it does in the file. */
    if (!sd_memory.start && sd_memory.blank)
        sd_memory_populate(SD_DEVICE_START, sd_memory.device_size);
    if (!sd_memory.decider.guess)
        completion = SD_DECIDED;
    if (completion == SD_DECIDED)
        sd_run_call((sd_function *)decide_all, 0, 0, 0, 0);
    if (sd_run.fault.kind != SD_NO_FAULT)
        return sd_fail(err, SD_ELIMIT, "%s", sd_run.fault.text);
    if (fsck->arena.used > fsck->size_limit) {
        sd_digest_map_clear(&fsck->known);
        fsck->results.count = 0;
        sd_arena_release(&fsck->arena, 0);
    }
    XXH128_hash_t digest = digest_device(completion);
    uint32_t position = sd_digest_map_get(&fsck->known, digest);
    if (!position) {
        struct sd_fsck_result fresh = {0};
        SD_TRY(run(fsck, completion, &fresh, err));
        SD_PUSH(fsck->results, fresh);
        position = (uint32_t)fsck->results.count;
        sd_digest_map_put(&fsck->known, digest, position);
    }
    *result = &fsck->results.items[position - 1];
    apply(*result);
    return SD_OK;
}

void sd_fsck_free(struct sd_fsck *fsck)
{
    if (fsck->owner)
        close(fsck->file);
    sd_digest_map_free(&fsck->known);
    free(fsck->results.items);
    sd_arena_free(&fsck->arena);
}
