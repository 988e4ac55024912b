/* explore/workloads/suite_fit.h: writes a suite out for one port. */
#ifndef SD_EXPLORE_WORKLOADS_SUITE_FIT_H
#define SD_EXPLORE_WORKLOADS_SUITE_FIT_H

#include "explore/workloads/plan.h"
#include "models/formats/contract.h"

/* Loads the suite that the plan's bounds name, with the port's sizes. What needs a call that the
 * port lacks is left out, and its part lists the call. */
enum sd_status sd_plan_fit_suite(struct sd_plan *plan, const struct sd_port *port,
                                 const struct sd_contract *contract, const char *folder,
                                 struct sd_arena *arena, struct sd_error *err);

/* The name of a call that the port would need for this one, or NULL. */
const char *sd_port_lacks_for(const struct sd_port *port, const struct sd_call *call);

#endif
