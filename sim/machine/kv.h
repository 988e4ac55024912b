/* sim/machine/kv.h: presents a key-value store as a port, and makes the calls of sundew/kv.h.
 *
 * Its format, open, close and check are the port's mkfs, mount, unmount and check (driver.h). */
#ifndef SD_SIM_MACHINE_KV_H
#define SD_SIM_MACHINE_KV_H

#include "models/reference/key_map.h"
#include "sim/machine/port.h"

#define SD_KV_PREFIX "sundew_kv_"

/* Fills in port->kv and port->calls from the description, of `size` bytes. */
void sd_kv_select(struct sd_port *port, const char *name, const void *description, size_t size);

/* As sd_drive_configure. It also adapts port->kv. */
int64_t sd_drive_kv_configure(struct sd_port *port);

/* Once the device is attached: checks what the store declares, and fills in port->domain. */
enum sd_status sd_kv_prepare(struct sd_port *port, struct sd_error *err);

bool sd_kv_supports(const struct sundew_kv *kv, enum sd_op op);

/* Each returns what the store did, or SD_FAULTED. */

/* A put, a delete, a commit or a collection. */
int64_t sd_drive_kv_step(const struct sd_port *port, const struct sd_call *step);

/* If the result is a size that a value can have, *value gets it, decided and in the arena. */
int64_t sd_drive_kv_get(const struct sd_port *port, const char *key, struct sd_arena *arena,
                        struct sd_key_value *value);

/* Appends the keys, as calls spell them. */
int64_t sd_drive_kv_iterate(const struct sd_port *port, struct sd_arena *arena,
                            struct sd_words *keys);

#endif
