/* Twice writes a page and then the header that names it, in one file, and syncs only afterwards.
 * It also writes a lock file, which the check never reads. The twin syncs between the two. */
#include "tiny.h"

static void setup(void)
{
    put_page(open_file("lock"), 0, 'a');
    int store = open_file("store");
    for (int page = 0; page < 3; page++)
        put_page(store, page, 'a');
}

static void run(bool fixed)
{
    int store = open_file("store");
    put_page(open_file("lock"), 0, 'b');
    for (int page = 1; page < 3; page++) {
        put_page(store, page, 'b');
        if (fixed)
            fdatasync(store);
        if (pwrite(store, &(char){(char)page}, 1, 0) != 1)
            abort();
        fdatasync(store);
    }
}

static bool is_sound(void)
{
    char page;
    return read(open("store", O_RDONLY), &page, 1) == 1 &&
           (page == 'a' || is_page("store", page, 'b'));
}
