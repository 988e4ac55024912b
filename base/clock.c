#include "base/clock.h"

#include "base/alloc.h"

#include <sys/resource.h>
#include <time.h>

double sd_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double sd_cpu_seconds(void)
{
    struct rusage own;
    struct rusage children;
    getrusage(RUSAGE_SELF, &own);
    getrusage(RUSAGE_CHILDREN, &children);
    const struct timeval parts[] = {own.ru_utime, own.ru_stime, children.ru_utime,
                                    children.ru_stime};
    double seconds = 0;
    for (size_t i = 0; i < SD_COUNT(parts); i++)
        seconds += (double)parts[i].tv_sec + (double)parts[i].tv_usec / 1e6;
    return seconds;
}
