/* Correct: commits COMMITS times, each time by appending three pages to a log and syncing it. */
#include "tiny.h"

static void setup(void)
{
    put_page(open_file("log"), 0, 'a');
}

static void run(bool fixed)
{
    (void)fixed;
    const char *commits = getenv("COMMITS");
    int log = open_file("log"), pages = commits ? 3 * (int)strtol(commits, NULL, 10) : 0;
    for (int page = 1; page <= pages; page++) {
        put_page(log, page, (char)('a' + page % 26));
        if (page % 3 == 0)
            fdatasync(log);
    }
}

static bool is_sound(void)
{
    return is_page("log", 0, 'a');
}
