/* sim/record/pmem/copy.h: copies of a pool. They are sparse, and cost only the data that it holds.
 */
#ifndef SD_SIM_RECORD_PMEM_COPY_H
#define SD_SIM_RECORD_PMEM_COPY_H

#include "base/alloc.h"
#include "base/error.h"
#include "base/map.h"

#include <stdbool.h>

/* Fails if the file only lists others, as a pool set of PMDK's does. */
enum sd_status sd_pool_require_whole(const char *path, struct sd_error *err);

/* Replaces `to`. If `from` is NULL, it is only removed. */
enum sd_status sd_pool_copy(const char *from, const char *to, struct sd_error *err);

/* A pool's contents in memory, and a file that is brought into line with them on demand. */
struct sd_pool_image {
    uint8_t *bytes;
    uint64_t size;
    const char *start; /* The file that it began as, or NULL. */
    const char *path;
    int file;     /* -1 until it is made. */
    int observer; /* Tells of reads and writes by system call. */
    struct sd_page_set {
        SD_VEC(uint64_t) pages;
        struct sd_map known;
    } changed, stale; /* Pages that differ from `start`, and from the file. */
};

/* Close the image whatever the result. Closing a zeroed one does nothing. */
enum sd_status sd_pool_image_open(struct sd_pool_image *image, const char *start, uint64_t size,
                                  const char *path, struct sd_error *err);
void sd_pool_image_close(struct sd_pool_image *image);

/* Must accompany each change to `bytes`. */
void sd_pool_image_touch(struct sd_pool_image *image, uint64_t offset, uint64_t size);

/* Somebody else has changed this part of the file, or else any of it. */
void sd_pool_image_invalidate(struct sd_pool_image *image, uint64_t offset, uint64_t size);
void sd_pool_image_invalidate_all(struct sd_pool_image *image);

enum sd_status sd_pool_image_save(struct sd_pool_image *image, struct sd_error *err);

/* Whether, since it was saved, the file has been used in any way but through a mapping. */
bool sd_pool_image_was_accessed(struct sd_pool_image *image);

/* Until all of the saved file is invalidated, opening it is the only access that counts. */
void sd_pool_image_watch_opening(struct sd_pool_image *image);

/* The first offset at which the file differs, or UINT64_MAX. */
uint64_t sd_pool_image_compare(const struct sd_pool_image *image, const char *path);

#endif
