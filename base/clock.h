/* base/clock.h: elapsed and spent time. */
#ifndef SD_BASE_CLOCK_H
#define SD_BASE_CLOCK_H

/* Seconds on a clock that never steps. */
double sd_now(void);

/* Of this process and its finished children. */
double sd_cpu_seconds(void);

#endif
