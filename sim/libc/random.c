/* sim/libc/random.c: the C library's own generators, with their state in the port's memory. A port
 * thus draws the same numbers here as in a plain program. */
#include "sim/machine/imports.h"
#include "sim/machine/memory.h"

static struct sd_generators *generators(void)
{
    struct sd_generators *own = &SD_LIBRARY->generators;
    sd_memory_save(sd_offset(own), sizeof *own);
    if (!own->random.state)
        initstate_r(1, (char *)own->random_state, sizeof own->random_state, &own->random);
    return own;
}

static long port_random(void)
{
    int32_t value;
    random_r(&generators()->random, &value);
    return value;
}

static void port_srandom(unsigned seed)
{
    srandom_r(seed, &generators()->random);
}

static int port_rand_r(unsigned *seed)
{
    sd_memory_inspect(seed, sizeof *seed);
    unsigned next = *seed;
    int value = rand_r(&next);
    sd_port_store(seed, &next, sizeof next);
    return value;
}

static void port_srand48(long seed)
{
    srand48_r(seed, &generators()->rand48);
}

static long port_lrand48(void)
{
    long value;
    lrand48_r(&generators()->rand48, &value);
    return value;
}

static long port_mrand48(void)
{
    long value;
    mrand48_r(&generators()->rand48, &value);
    return value;
}

static double port_drand48(void)
{
    double value;
    drand48_r(&generators()->rand48, &value);
    return value;
}

const struct sd_import sd_random_imports[] = {
    SD_IMPORT("rand", port_random),     SD_IMPORT("random", port_random),
    SD_IMPORT("srand", port_srandom),   SD_IMPORT("srandom", port_srandom),
    SD_IMPORT("rand_r", port_rand_r),   SD_IMPORT("srand48", port_srand48),
    SD_IMPORT("lrand48", port_lrand48), SD_IMPORT("mrand48", port_mrand48),
    SD_IMPORT("drand48", port_drand48), {0},
};
