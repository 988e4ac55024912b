#include "subjects/fs/binding.h"

#include "sim/machine/behaviour.h"
#include "sim/machine/watch.h"
#include "subjects/fs/profile.h"

enum {
    OUTCOME_MEMO_CACHES = 2, /* It takes the place of the recovery memo too. */
    BOOT_MEMO_SHARE = 8      /* Of a cache. */
};

/* A port that boots an operating system has dear recoveries. A fuzzer and `mutate` must see each,
 * and a torn checksum is no input that the memo could ask for. */
bool sd_fs_has_memo(const struct sd_target *target)
{
    return target->port.calls.boot && target->model->order == SD_ALL_AT_ONCE &&
           !target->model->is_mapped && !target->port.repair && target->binding == &sd_fs_binding &&
           sd_memory.device_size <= SD_INPUTS_DEVICE_LIMIT &&
           sd_uses(&target->settings, SD_RECOVERY_MEMO) && !target->settings.has_checksum_choices &&
           !sd_watch.is_wanted && !sd_behaviour.is_noted;
}

void sd_fs_init(struct sd_fs *fs, const struct sd_target *target)
{
    *fs = (struct sd_fs){.oracle = {.port = &target->port, .contract = &target->settings.contract},
                         .cache_size = sd_cache_size(&target->settings)};
    fs->fsck = (struct sd_fsck){.command = target->port.fsck, .size_limit = fs->cache_size};
    fs->repair = (struct sd_fsck){
        .command = target->port.repair, .writes = true, .size_limit = fs->cache_size};
    if (sd_fs_has_memo(target))
        fs->outcome_memo.size_limit = OUTCOME_MEMO_CACHES * fs->cache_size;
    fs->boot_memo.size_limit = fs->cache_size / BOOT_MEMO_SHARE;
    if (sd_uses(&target->settings, SD_RECOVERY_MEMO) && !target->model->is_mapped)
        fs->oracle.boot_memo = &fs->boot_memo;
}

void sd_fs_free(struct sd_fs *fs)
{
    sd_boot_memo_free(&fs->boot_memo);
    sd_outcome_memo_free(&fs->outcome_memo);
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
