/* Correct: keeps a table of readers in a mapped lock file, which no recovery reads, as LMDB does.
 */
#include "tiny.h"

static void setup(void)
{
    put_page(open_file("lock"), 0, 0);
    put_page(open_file("table"), 0, 'a');
}

static void run(bool fixed)
{
    (void)fixed;
    map_page(open_file("lock"))[0]++;
    int table = open_file("table");
    put_page(table, 1, 'b');
    fsync(table);
}

static bool is_sound(void)
{
    return is_page("table", 0, 'a');
}
