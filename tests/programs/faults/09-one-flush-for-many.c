/* Correct on ext4, though not under POSIX: writes a file out with sync_file_range and waits, then
 * syncs another new file, which commits the journal and flushes the disk. git's batch mode does so.
 */
#include "tiny.h"

static void setup(void)
{
}

static void run(bool fixed)
{
    (void)fixed;
    int draft = open_file("draft");
    put_page(draft, 0, 'b');
    sync_file_range(draft, 0, 0,
                    SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE |
                        SYNC_FILE_RANGE_WAIT_AFTER);
    fsync(open_file("flush"));
    rename("draft", "object");
}

static bool is_sound(void)
{
    return access("object", F_OK) != 0 || is_page("object", 0, 'b');
}
