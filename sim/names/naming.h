/* sim/names/naming.h: what a port's own code calls the memory that it accesses.
 *
 * NM1  A name is an expression that denotes those bytes at that moment, in a frame of the stack.
 * NM2  It begins with something that the frame's current statement mentions. So a pointer that is
 *      merely left over from an earlier use of the memory names nothing.
 * NM3  The innermost frame that can name a field does so. Failing that, a copy takes the names of
 *      its source, and says so.
 * NM4  Naming decides no byte, and leaves no mark on the port's run. */
#ifndef SD_SIM_NAMES_NAMING_H
#define SD_SIM_NAMES_NAMING_H

#include "sim/names/fields.h"

struct sd_port;

/* In between, the stores of annotated logs get their `object`, which lasts until the end. The rest
 * of this file works only then. */
void sd_naming_begin(struct sd_port *port);
void sd_naming_end(void);

/* Before a port is closed. */
void sd_naming_forget(struct sd_port *port);

/* For a hook of the running port: the object that holds the range, or NULL. `source` is where the
 * bytes of a copy come from, or NULL. */
const struct sd_object *sd_object_accessed(const void *address, size_t size, const void *source);

/* Likewise, the name of the range, or NULL. */
const char *sd_name_access(const void *address, size_t size, struct sd_arena *arena);

/* The name of device bytes, as the store wrote them. NULL if it has none for them. */
const char *sd_stored_name(const struct sd_event *store, uint64_t offset, size_t size,
                           struct sd_arena *arena);

/* The structure of that name. False if the port has none, or two that differ. */
bool sd_named_structure(const char *name, struct sd_type *type);

#endif
