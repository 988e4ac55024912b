/* models/posix/files.h: the pending data, sizes and modes: POSIX2 to POSIX5, and POSIX9. */
#ifndef SD_MODELS_POSIX_FILES_H
#define SD_MODELS_POSIX_FILES_H

#include "models/posix/posix.h"

/* Notes a change that is durable at once. */
void sd_files_allocate(struct sd_pending_file *file, uint64_t start, uint64_t end);

/* These make the next call on the newest tree too. */
void sd_files_change_data(struct sd_posix *posix);
void sd_files_change_mode(struct sd_posix *posix);

void sd_files_sync(struct sd_posix *posix, const struct sd_sync *sync);

/* Leaves the file nothing pending, and nothing made durable. */
void sd_files_drop(struct sd_posix *posix, uint32_t node);

bool sd_file_is_dirty(const struct sd_pending_file *file);

/* NULL if it is durable. */
struct sd_pending_sector *sd_file_sector(const struct sd_pending_file *file, uint64_t index);

static inline uint64_t sd_sector_options(const struct sd_pending_sector *sector)
{
    return UINT64_C(1) + sector->count + sector->junk_count;
}

/* The version that the call found. A cleared one of its own counts as that. */
uint32_t sd_sector_version_before(const struct sd_pending_sector *sector, size_t call);

void sd_sector_read(const struct sd_posix *posix, uint32_t node,
                    const struct sd_pending_sector *sector, uint32_t version, bool has_junk,
                    uint8_t bytes[SD_SECTOR]);

#endif
