/* sim/machine/start.h: the *start image*, which is what a device holds before the first mount.
 *
 * It is one that the user gives, or else the work of the port's mkfs command. Some mkfs write
 * another image each time, yet workers, shards, a resumed run and a replay must all see the same
 * bytes. So:
 *
 * ST1  The first image of a command is kept in the user's cache, while its program stays the same.
 * ST2  Traces and ledgers name their image by a digest, and have a copy beside them.
 * ST3  The digest covers the command, so a copy never stands in for another command's image. */
#ifndef SD_SIM_MACHINE_START_H
#define SD_SIM_MACHINE_START_H

#include "sim/machine/device_image.h"

#include <stdbool.h>

struct sd_port;

struct sd_start_request {
    const char *given;  /* The user's file, or NULL. */
    const char *digest; /* Of a copy to prefer, if `folder` has it. Both may be NULL. */
    const char *folder;
};

/* A zeroed one is absent. It may be kept from one opening of a port to the next. */
struct sd_start {
    struct sd_device_image image;
    bool is_given;         /* It then also replaces the port's own mkfs. */
    XXH128_hash_t command; /* Of what made it. */
    char digest[33];
    char *file; /* That held it when it was read. */
};

/* Sets port->start, once the port's options and commands are known. */
enum sd_status sd_start_find(struct sd_port *port, struct sd_error *err);
void sd_start_free(struct sd_start *start);

/* ST2. It copies `start` if that has the digest, and otherwise the file. */
enum sd_status sd_start_copy(const struct sd_start *start, const char *digest, const char *file,
                             const char *folder, struct sd_error *err);

/* Whether it could be a digest, and so is safe in a file's name. */
bool sd_is_start_digest(const char *text);

#endif
