/* sim/machine/timekeeping.h: the port's clocks, in nanoseconds. They lie in its memory, so they
 * roll back with it.
 *
 * TK1  Time passes only when the port reads a clock, by a microsecond, or sleeps. So a loop that
 *      waits for a clock ends.
 * TK2  The uptime never falls within a boot. Each call adds a second to it.
 * TK3  The time of day is sundew_now, plus what has passed in this call. */
#ifndef SD_SIM_MACHINE_TIMEKEEPING_H
#define SD_SIM_MACHINE_TIMEKEEPING_H

#include <stdint.h>

#define SD_NANOSECONDS UINT64_C(1000000000)

uint64_t sd_uptime(void);
uint64_t sd_time_of_day(void);
void sd_let_time_pass(uint64_t nanoseconds);

#endif
