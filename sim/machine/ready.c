#include "sim/machine/ready.h"

#include "sim/machine/shadows.h"
#include "sim/threads/processor.h"

#include <errno.h>
#include <string.h>
#include <sys/mman.h>

#define TABLE_SIZE ((UINT64_C(1) << 32) / SD_LINE * sizeof(uint64_t))

bool sd_ready_is_open;
bool sd_ready_pages[TABLE_SIZE / sizeof(uint64_t) / SD_READY_PER_PAGE];

static SD_VEC(uint32_t) stored; /* The entries that may be set in the table for stores. */

/* A null pointer would match an entry of zero. No line that can be ready shares the first. */
static void refuse_null(void)
{
    SD_READY_TO_LOAD[0] = SD_READY_TO_STORE[0] = UINT64_MAX;
}

enum sd_status sd_ready_open(struct sd_error *err)
{
    if (sd_ready_is_open)
        return SD_OK;
    void *tables = mmap(SD_READY_TO_LOAD, 2 * TABLE_SIZE, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);
    if (tables != SD_READY_TO_LOAD)
        return sd_fail(err, SD_ESYSTEM,
                       "cannot reserve address space for the simulated machine: %s",
                       strerror(tables == MAP_FAILED ? errno : EEXIST));
    madvise(tables, 2 * TABLE_SIZE, MADV_NOHUGEPAGE);
    refuse_null();
    sd_ready_is_open = true;
    return SD_OK;
}

void sd_ready_close(void)
{
    if (sd_ready_is_open)
        munmap(SD_READY_TO_LOAD, 2 * TABLE_SIZE);
    free(stored.items);
    memset(&stored, 0, sizeof stored);
    sd_ready_is_open = false;
}

void sd_ready_note_store(uint64_t line)
{
    size_t index = sd_ready_index(line);
    if (SD_READY_TO_STORE[index])
        return;
    /* A line comes again each time that it was forgotten, and an epoch may last for ever. */
    if (stored.count == SD_MIB)
        sd_ready_forget_stores();
    SD_READY_TO_STORE[index] = SD_MEMORY_BASE + line;
    SD_PUSH(stored, (uint32_t)index);
}

/* RDY3 */
static bool cannot_race(uint64_t line)
{
    if (!sd_ready_is_open || !sd_processor_is_watched)
        return false;
    if (line - SD_IMAGE_START >= SD_IMAGE_END - SD_IMAGE_START)
        return sd_is_in_stack(line);
    if (*sd_shadow(line) == SD_PLAIN)
        return false;
    struct sd_shadows shadows = sd_shadows_of_line(line);
    return shadows.all & SD_STATISTIC || !(shadows.any & SD_WRITABLE);
}

void sd_ready_learn(uint64_t offset, bool has_stored)
{
    uint64_t line = offset - offset % SD_LINE;
    if (!sd_may_be_ready(line) && !cannot_race(line))
        return;
    struct sd_shadows shadows = sd_shadows_of_line(line);
    if (!(shadows.all & SD_READABLE) || shadows.any & SD_UNDECIDED)
        return;
    bool is_plain = shadows.all == SD_PLAIN && shadows.any == SD_PLAIN;
    sd_ready_note_load(line, is_plain ? SD_KNOWN_PLAIN : 0);
    if (has_stored && shadows.all & SD_WRITABLE)
        sd_ready_note_store(line);
}

void sd_ready_forget_stores(void)
{
    SD_EACH(index, stored)
        SD_READY_TO_STORE[*index] = 0;
    stored.count = 0;
}

void sd_ready_forget_all(void)
{
    if (!sd_ready_is_open)
        return;
    /* To unmap the tables would cost a fault for each page, in each schedule of a kernel's. */
    const bool *end = sd_ready_pages + SD_COUNT(sd_ready_pages);
    for (bool *page = sd_ready_pages; (page = memchr(page, true, (size_t)(end - page)));) {
        memset(SD_READY_TO_LOAD + (page - sd_ready_pages) * SD_READY_PER_PAGE, 0,
               SD_READY_PER_PAGE * sizeof *SD_READY_TO_LOAD);
        *page = false;
    }
    sd_ready_forget_stores();
    refuse_null();
}
