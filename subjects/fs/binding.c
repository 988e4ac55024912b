#include "subjects/fs/binding.h"

#include "subjects/fs/profile.h"

enum {
    BOOT_MEMO_SHARE = 8 /* Of a cache. */
};

void sd_fs_init(struct sd_fs *fs, const struct sd_target *target)
{
    *fs = (struct sd_fs){.oracle = {.port = &target->port, .contract = &target->settings.contract},
                         .cache_size = sd_cache_size(&target->settings)};
    fs->fsck = (struct sd_fsck){.command = target->port.fsck, .size_limit = fs->cache_size};
    fs->repair = (struct sd_fsck){
        .command = target->port.repair, .writes = true, .size_limit = fs->cache_size};
    fs->boot_memo.size_limit = fs->cache_size / BOOT_MEMO_SHARE;
    if (sd_uses(&target->settings, SD_RECOVERY_MEMO) && !target->model->is_mapped)
        fs->oracle.boot_memo = &fs->boot_memo;
}

void sd_fs_free(struct sd_fs *fs)
{
    sd_boot_memo_free(&fs->boot_memo);
    sd_fsck_free(&fs->fsck);
    sd_fsck_free(&fs->repair);
    sd_orderer_free(&fs->orderer);
    sd_arena_free(&fs->orders_arena);
    free(fs->orders.items);
    free(fs->handles.items);
}

static bool claims(const struct sd_target *target)
{
    return target->port.calls.mount != NULL;
}

static void *open_state(struct sd_target *target)
{
    struct sd_fs *fs = sd_alloc(sizeof *fs);
    sd_fs_init(fs, target);
    return fs;
}

static void close_state(void *state)
{
    sd_fs_free(state);
    free(state);
}

const struct sd_code_binding sd_fs_binding = {.profile = &sd_fs_profile,
                                              .harness = &sd_fs_harness,
                                              .judge = &sd_posix_judge,
                                              .claims = claims,
                                              .prepare = sd_fs_prepare,
                                              .open = open_state,
                                              .close = close_state};
