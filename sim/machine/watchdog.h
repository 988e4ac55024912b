/* sim/machine/watchdog.h: the clock by which a call is taken for an endless loop. */
#ifndef SD_SIM_MACHINE_WATCHDOG_H
#define SD_SIM_MACHINE_WATCHDOG_H

#include <stdbool.h>

/* Stops it, or lets it go on, around slow work of Sundew's within a port's call. */
void sd_watchdog_pause(bool is_paused);

#endif
