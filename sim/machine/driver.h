/* sim/machine/driver.h: makes the calls of sundew/port.h, moving arguments in and results out.
 *
 * Each returns what the port did, or SD_FAULTED. Results are decided, except for file contents. */
#ifndef SD_SIM_MACHINE_DRIVER_H
#define SD_SIM_MACHINE_DRIVER_H

#include "sim/machine/port.h"

enum {
    SD_LISTING_LIMIT = 100000
};

int64_t sd_drive_configure(const struct sd_port *port, struct sundew_config *config);

/* Runs the port's `boot`, and makes what it leaves pristine. */
int64_t sd_drive_boot(const struct sd_port *port);

/* Threads' calls leave their arguments lying. This clears them before the next section. */
void sd_drive_forget_arguments(void);

/* Memory for an argument, until the next call begins. */
void *sd_drive_lend(size_t size, bool writable);

/* Decides what the port has put there. That may fault. */
void sd_drive_decide(const void *lent, size_t size);

/* Both reboot first, which also clears any fault. */
int64_t sd_drive_mkfs(const struct sd_port *port);
int64_t sd_drive_mount(const struct sd_port *port);

/* A unit's functions. The first and the last reboot, and the operation must exist. */
int64_t sd_drive_unit_setup(const struct sd_port *port);
int64_t sd_drive_unit_operation(const struct sd_port *port, const char *name);
int64_t sd_drive_unit_recover(const struct sd_port *port, size_t started, size_t returned);

/* The unit must have `resume`, whose result goes to *stop. */
int64_t sd_drive_unit_resume(const struct sd_port *port, size_t started, size_t returned,
                             size_t *stop);

int64_t sd_drive_unmount(const struct sd_port *port);
int64_t sd_drive_stat(const struct sd_port *port, const char *path, struct sundew_stat *result);
int64_t sd_drive_space(const struct sd_port *port, struct sundew_space *result);

/* Appends the names other than "." and "..". A NUL within a name becomes a slash. */
int64_t sd_drive_readdir(const struct sd_port *port, const char *path, struct sd_arena *arena,
                         struct sd_words *names);

/* What the port's own check objects to, or NULL. */
const char *sd_drive_check(const struct sd_port *port, struct sd_arena *arena);

/* Makes one completed step whose row has a request. *file is an open's result, and the
 * file that other steps act on. */
int64_t sd_drive_step(const struct sd_port *port, const struct sd_call *step, sundew_handle *file);

int64_t sd_drive_readlink(const struct sd_port *port, const char *path);

/* As readdir; and one value, which lies at *value until the next call. */
int64_t sd_drive_list_xattrs(const struct sd_port *port, sundew_handle file, struct sd_arena *arena,
                             struct sd_words *names);
int64_t sd_drive_get_xattr(const struct sd_port *port, sundew_handle file, const char *name,
                           const uint8_t **value);

/* What the last read or readlink fetched, valid until the next call. The first returns NULL if
 * some byte of the range is undecided. */
const uint8_t *sd_drive_bytes(size_t start, size_t size);
void sd_drive_atoms(size_t start, sd_atom *atoms, size_t size);

#endif
