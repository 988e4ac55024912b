/* cli/start.c: keeps a start image beside the traces and ledgers that need it. */
#include "cli/cli.h"

#include <stdio.h>
#include <string.h>

enum sd_status copy_start(struct invocation *run, const struct sd_settings *settings,
                          const char *folder, struct sd_error *err)
{
    if (!settings->start_digest)
        return SD_OK;
    return sd_start_copy(&run->target.port.start, settings->start_digest, settings->start_file,
                         folder, err);
}

void note_other_start(struct invocation *run, const struct sd_settings *stored, const char *file)
{
    if (stored->start_digest && strcmp(stored->start_digest, run->target.port.start.digest) != 0)
        fprintf(
            stderr,
            "note: %s began with the image start-%s.img, and this run begins with one that mkfs has made anew\n",
            sd_printable(&run->arena, file), stored->start_digest);
}
