/* A file system that Sundew knows only by what the user declares; builder/declare.sh makes macros
 * of that. Otherwise it is taken to have a journal, POSIX's calls, and tools with the usual names.
 */
#include "port/linux.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#ifndef DECLARED_CONTRACT
#define DECLARED_CONTRACT "fsync"
#endif
#ifndef DECLARED_SIZE_IN_MIB
#define DECLARED_SIZE_IN_MIB 512
#endif
#ifndef DECLARED_COMMIT_SECONDS
#define DECLARED_COMMIT_SECONDS 64
#endif
#ifndef DECLARED_ERROR_WORDS
#define DECLARED_ERROR_WORDS NULL
#endif
#ifndef DECLARED_ABSENT_FUNCTIONS
#define DECLARED_ABSENT_FUNCTIONS NULL
#endif
#ifndef DECLARED_FURTHER_CALLS
#define DECLARED_FURTHER_CALLS
#endif

static void configure(struct sundew_config *config)
{
    config->absent_functions = DECLARED_ABSENT_FUNCTIONS;
}

const struct linux_traits linux_traits = {.size = DECLARED_SIZE_IN_MIB * LINUX_MIB,
                                          .commit_seconds = DECLARED_COMMIT_SECONDS,
                                          .error_words = DECLARED_ERROR_WORDS,
                                          .configure = configure};

long linux_sector_choice = LINUX_SECTOR_4096;

static const struct sundew_commands commands = {
#ifndef DECLARED_FORMAT
    .mkfs = "mkfs." LINUX_TYPE " {mkfs} {image}",
#endif
    .fsck = "fsck." LINUX_TYPE " -n {image}",
    .repair = "fsck." LINUX_TYPE " -y {image}",
    .repaired_status = 1};

#ifdef DECLARED_FORMAT
/* A mount makes the file system. What this does to the settings is undone before the next mount. */
static int format(void *device, size_t size)
{
    char joined[sizeof linux_settings.mount] = {0};
    int length = snprintf(joined, sizeof joined, "%s%s%s", DECLARED_FORMAT,
                          *linux_settings.mount ? "," : "", linux_settings.mount);
    if ((size_t)length >= sizeof joined)
        return -E2BIG;
    memcpy(linux_settings.mount, joined, sizeof joined);
    int result = sundew_port.mount(device, size);
    return result ? result : sundew_port.unmount();
}
#endif

const struct sundew_port sundew_port = {LINUX_PORT(DECLARED_CONTRACT, &commands),
#if DECLARED_COMMIT_SECONDS > 0
                                        LINUX_COMMITS,
#else
                                        LINUX_NEVER_COMMITS,
#endif
#ifdef DECLARED_FORMAT
                                        .mkfs = format,
#endif
                                        .passed_over = LINUX_PLUMBING,
                                        LINUX_UNIX_CALLS,
                                        DECLARED_FURTHER_CALLS};
