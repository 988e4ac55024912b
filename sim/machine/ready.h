/* sim/machine/ready.h: the lines that compiled code may access without a hook.
 *
 * Two tables, one for loads and one for stores, have an entry for each line, by the low 32 bits of
 * its address. A line is *ready* if the entry holds its address. They only remember what a hook has
 * found out, so to forget a line is always safe.
 *
 * RDY1  A ready line lies in the globals or a stack, and all its bytes are readable and decided.
 * RDY2  If it is ready for stores, they are writable too, and it has been saved in this epoch.
 * RDY3  No line is ready while threads are watched, but on a processor those that cannot race.
 * RDY4  An entry for loads may also say that the line is *plain*: each shadow is just SD_PLAIN. */
#ifndef SD_SIM_MACHINE_READY_H
#define SD_SIM_MACHINE_READY_H

#include "sim/machine/watch.h"

#define SD_READY_TO_LOAD ((uint64_t *)UINT64_C(0x240000000000))
#define SD_READY_TO_STORE ((uint64_t *)UINT64_C(0x240020000000))

enum {
    SD_PLAIN = SD_READABLE | SD_WRITABLE,
    SD_READY_PER_PAGE = 512,
    SD_KNOWN_PLAIN = SD_WORD /* A bit of an entry that compiled code ignores. */
};

/* False until a port needs the tables. */
extern bool sd_ready_is_open;

enum sd_status sd_ready_open(struct sd_error *err);
void sd_ready_close(void);

static inline size_t sd_ready_index(uint64_t offset)
{
    return (uint32_t)(SD_MEMORY_BASE + offset) / SD_LINE;
}

/* Of the line that holds this byte. */
static inline bool sd_is_known_plain(uint64_t offset)
{
    return sd_ready_is_open && SD_READY_TO_LOAD[sd_ready_index(offset)] ==
                                   SD_MEMORY_BASE + offset - offset % SD_LINE + SD_KNOWN_PLAIN;
}

/* Of every line that the range touches. The table is an eighth the size of the shadows. */
static inline bool sd_is_all_known_plain(uint64_t offset, size_t size)
{
    if (size - 1 >= SD_IMAGE_END || !sd_is_known_plain(offset))
        return false;
    for (size_t done = SD_LINE - offset % SD_LINE; done < size; done += SD_LINE) {
        if (!sd_is_known_plain(offset + done))
            return false;
    }
    return true;
}

/* RDY1, RDY3 */
static inline bool sd_may_be_ready(uint64_t line)
{
    return sd_ready_is_open && !sd_watch.is_concurrent &&
           (line - SD_IMAGE_START < SD_IMAGE_END - SD_IMAGE_START || sd_is_in_stack(line));
}

/* For each page of the table for loads, whether it may hold an entry. */
extern bool sd_ready_pages[];

static inline void sd_ready_note_load(uint64_t line, uint64_t bits)
{
    size_t index = sd_ready_index(line);
    SD_READY_TO_LOAD[index] = SD_MEMORY_BASE + line + bits;
    sd_ready_pages[index / SD_READY_PER_PAGE] = true;
}

static inline void sd_ready_note_plain(uint64_t line)
{
    if (sd_may_be_ready(line))
        sd_ready_note_load(line, SD_KNOWN_PLAIN);
}

/* RDY2 is the caller's to see to. */
void sd_ready_note_store(uint64_t line);

/* After the hook of an access there. */
void sd_ready_learn(uint64_t offset, bool has_stored);

/* Call this when shadows change, unless that only makes bytes readable or decided. */
static inline void sd_ready_forget(uint64_t offset, size_t size)
{
    if (!sd_ready_is_open || offset >= SD_DEVICE_START)
        return;
    for (uint64_t line = offset - offset % SD_LINE; line < offset + size; line += SD_LINE) {
        size_t index = sd_ready_index(line);
        if (SD_READY_TO_LOAD[index])
            SD_READY_TO_LOAD[index] = SD_READY_TO_STORE[index] = 0;
    }
}

/* When an epoch ends. */
void sd_ready_forget_stores(void);
void sd_ready_forget_all(void);

#endif
