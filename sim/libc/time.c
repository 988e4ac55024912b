/* sim/libc/time.c: clocks and sleeps for ports, over sim/machine/timekeeping.h. */
#include "sim/machine/imports.h"
#include "sim/machine/memory.h"
#include "sim/machine/timekeeping.h"
#include "sim/threads/fibers.h"

#include <errno.h>
#include <sys/time.h>
#include <time.h>

enum {
    MICROSECOND = 1000,
    LONGEST_SLEEP_SECONDS = 86400 /* A thread that sleeps "for ever" must not wrap the clock. */
};

static time_t port_time(time_t *copy)
{
    time_t seconds = (time_t)(sd_time_of_day() / SD_NANOSECONDS);
    if (copy)
        sd_port_store(copy, &seconds, sizeof seconds);
    return seconds;
}

static int port_clock_gettime(clockid_t clock, struct timespec *result)
{
    bool is_real = clock == CLOCK_REALTIME || clock == CLOCK_REALTIME_COARSE || clock == CLOCK_TAI;
    uint64_t now = is_real ? sd_time_of_day() : sd_uptime();
    struct timespec value = {.tv_sec = (time_t)(now / SD_NANOSECONDS),
                             .tv_nsec = (long)(now % SD_NANOSECONDS)};
    sd_port_store(result, &value, sizeof value);
    return 0;
}

static int port_gettimeofday(struct timeval *result, struct timezone *zone)
{
    uint64_t now = sd_time_of_day();
    struct timeval value = {.tv_sec = (time_t)(now / SD_NANOSECONDS),
                            .tv_usec = (suseconds_t)(now % SD_NANOSECONDS / MICROSECOND)};
    if (result)
        sd_port_store(result, &value, sizeof value);
    if (zone)
        sd_port_store(zone, &(struct timezone){0}, sizeof *zone);
    return 0;
}

static clock_t port_clock(void)
{
    return (clock_t)(sd_uptime() / (SD_NANOSECONDS / CLOCKS_PER_SEC));
}

static int sleep_for(uint64_t seconds, uint64_t nanoseconds)
{
    sd_let_time_pass(SD_MIN(seconds, (uint64_t)LONGEST_SLEEP_SECONDS) * SD_NANOSECONDS +
                     nanoseconds);
    sd_fiber_yield();
    return 0;
}

static int port_sleep(unsigned seconds)
{
    return sleep_for(seconds, 0);
}

static int port_usleep(unsigned microseconds)
{
    return sleep_for(0, (uint64_t)microseconds * MICROSECOND);
}

static int port_nanosleep(const struct timespec *duration)
{
    sd_memory_inspect(duration, sizeof *duration);
    if (duration->tv_sec >= 0 && (uint64_t)duration->tv_nsec < SD_NANOSECONDS)
        return sleep_for((uint64_t)duration->tv_sec, (uint64_t)duration->tv_nsec);
    sd_port_set_errno(EINVAL);
    return -1;
}

const struct sd_import sd_time_imports[] = {
    SD_IMPORT("time", port_time),
    SD_IMPORT("clock_gettime", port_clock_gettime),
    SD_IMPORT("gettimeofday", port_gettimeofday),
    SD_IMPORT("clock", port_clock),
    SD_IMPORT("difftime", difftime),
    SD_IMPORT("sleep", port_sleep),
    SD_IMPORT("usleep", port_usleep),
    SD_IMPORT("nanosleep", port_nanosleep),
    SD_IMPORT("_ZNSt6chrono3_V212steady_clock3nowEv", sd_uptime),
    SD_IMPORT("_ZNSt6chrono3_V212system_clock3nowEv", sd_time_of_day),
    {0},
};
