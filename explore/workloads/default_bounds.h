/* explore/workloads/default_bounds.h: the workloads of a run that names none. */
#ifndef SD_EXPLORE_WORKLOADS_DEFAULT_BOUNDS_H
#define SD_EXPLORE_WORKLOADS_DEFAULT_BOUNDS_H

#include "explore/workloads/plan.h"
#include "models/formats/contract.h"
#include "sim/machine/port.h"

/* Gives the plan the bounds called `name`, or for NULL those that exercise the port's calls
 * and what the contract promises. `folder` holds the built-in ones. */
enum sd_status sd_plan_choose_bounds(struct sd_plan *plan, const char *name,
                                     const struct sd_port *port, const struct sd_contract *contract,
                                     const char *folder, struct sd_arena *arena,
                                     struct sd_error *err);

#endif
