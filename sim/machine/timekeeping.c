#include "sim/machine/timekeeping.h"

#include "models/reference/call.h"
#include "sim/machine/imports.h"
#include "sim/machine/memory.h"

enum {
    READING_NANOSECONDS = 1000
};

void sd_let_time_pass(uint64_t nanoseconds)
{
    struct sd_timekeeping *time = &SD_LIBRARY->time;
    sd_memory_save(sd_offset(time), sizeof *time);
    /* The stamp gives each boot another start, as code that seeds from a counter expects. */
    if (time->stamp == 0)
        time->uptime = sd_run.stamp * SD_NANOSECONDS;
    if (time->stamp != sd_run.stamp + 1) {
        time->stamp = sd_run.stamp + 1;
        time->uptime += SD_NANOSECONDS; /* TK2 */
        time->call_start = time->uptime;
    }
    time->uptime += nanoseconds;
}

uint64_t sd_uptime(void)
{
    sd_let_time_pass(READING_NANOSECONDS); /* TK1 */
    return SD_LIBRARY->time.uptime;
}

uint64_t sd_time_of_day(void)
{
    uint64_t uptime = sd_uptime();
    return sd_stamp_time(sd_run.stamp) * SD_NANOSECONDS + uptime - SD_LIBRARY->time.call_start;
}
