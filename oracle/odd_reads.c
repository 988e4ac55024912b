#include "oracle/odd_reads.h"

#include "oracle/carried.h"

#include <inttypes.h>

enum {
    FIRST_OFFSET = 101
};

static void read_at(const struct sd_port *port, sundew_handle file, uint64_t offset,
                    struct sd_odd_reads *reads)
{
    struct sd_odd_read *read = &reads->items[reads->count++];
    read->offset = offset;
    read->result = sd_drive_step(
        port, &(struct sd_call){.op = SD_READ, .offset = offset, .length = SD_ODD_LENGTH}, &file);
    if (read->result > 0 && read->result <= SD_ODD_LENGTH)
        sd_drive_atoms(0, read->atoms, (size_t)read->result);
}

/* One lies near the start, and the other crosses the last boundary of pages. */
void sd_read_oddly(const struct sd_port *port, sundew_handle file, uint64_t size,
                   struct sd_odd_reads *reads)
{
    reads->count = 0;
    if (size > 1)
        read_at(port, file, SD_MIN(size - SD_MIN(size, 8U), (uint64_t)FIRST_OFFSET) | 1, reads);
    if (size > SD_PAGE)
        read_at(port, file, ((size - 1) / SD_PAGE * SD_PAGE - SD_ODD_LENGTH / 2) | 1, reads);
}

static struct sd_problem check_read(const struct sd_odd_read *read, const struct sd_entry *entry,
                                    struct sd_arena *arena)
{
    uint64_t length = SD_MIN(entry->content.size - read->offset, (uint64_t)SD_ODD_LENGTH);
    if (read->result != (int64_t)length)
        return sd_problem(arena, SD_UNREADABLE, "odd-read-fails",
                          "a read of %s at %" PRIu64 " returns %s, not %" PRIu64,
                          sd_quoted(arena, entry->path), read->offset,
                          sd_result_text(arena, read->result), length);
    for (size_t i = 0; i < length; i++) {
        sd_atom wanted = sd_content_at(&entry->content, read->offset + i);
        if (read->atoms[i] == wanted)
            continue;
        uint8_t value = sd_decide_atom(read->atoms[i]);
        if (value != sd_decide_atom(wanted))
            return sd_problem(arena, SD_UNREADABLE, "odd-read-differs",
                              "byte %" PRIu64 " of %s is 0x%02x in a read at %" PRIu64
                              ", but 0x%02x in a read of the whole file",
                              read->offset + i, sd_quoted(arena, entry->path), value, read->offset,
                              sd_decide_atom(wanted));
    }
    return (struct sd_problem){0};
}

struct sd_problem sd_check_odd_reads(const struct sd_odd_reads *reads, const struct sd_entry *entry,
                                     struct sd_arena *arena)
{
    struct sd_problem problem = {0};
    for (size_t i = 0; i < reads->count && !problem.kind; i++)
        problem = check_read(&reads->items[i], entry, arena);
    return problem;
}
