/* sim/machine/choices.h: a unit's operations that take arguments, and its history. */
#ifndef SD_SIM_MACHINE_CHOICES_H
#define SD_SIM_MACHINE_CHOICES_H

#include "sim/machine/imports.h"
#include "sim/machine/port.h"

/* Checks the unit's choices, and fills in port->domain. */
enum sd_status sd_choices_prepare(struct sd_port *port, struct sd_error *err);

/* What the unit is told of a run line. */
enum sd_status sd_choices_resolve(const struct sundew_unit *unit, const struct sd_call *line,
                                  struct sundew_call *call, struct sd_error *err);

/* Returns 0 or SD_FAULTED. */
int64_t sd_drive_choice(const struct sd_port *port, const struct sundew_call *call);

/* What sundew_history gives. */
struct sd_unit_history {
    const struct sundew_operation *operations; /* If not NULL, they stand for `calls`. */
    const struct sundew_call *calls;
    size_t count; /* 0 unless `recover` or `resume` is running. */
};

extern struct sd_unit_history sd_unit_history;
extern const struct sd_import sd_history_imports[];

#endif
