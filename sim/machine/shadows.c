#include "sim/machine/shadows.h"

#include <immintrin.h>

static struct sd_shadows fold(__m128i any, __m128i all)
{
    return sd_shadows_fold((uint64_t)(any[0] | any[1]), (uint64_t)(all[0] & all[1]));
}

/* In both, the last load overlaps the one before it. */
static struct sd_shadows combine_narrowly(const uint8_t *shadow, size_t size)
{
    __m128i any = _mm_loadu_si128((const void *)(shadow + size - sizeof any));
    __m128i all = any;
    for (size_t done = 0; done + sizeof any < size; done += sizeof any) {
        __m128i part = _mm_loadu_si128((const void *)(shadow + done));
        any |= part;
        all &= part;
    }
    return fold(any, all);
}

__attribute__((target("avx2"))) static struct sd_shadows combine_widely(const uint8_t *shadow,
                                                                        size_t size)
{
    __m256i any = _mm256_setzero_si256();
    __m256i all = ~any;
    for (size_t done = 0; done < size; done += SD_LINE) {
        const uint8_t *line = shadow + SD_MIN(done, size - SD_LINE);
        __m256i low = _mm256_loadu_si256((const void *)line);
        __m256i high = _mm256_loadu_si256((const void *)(line + sizeof low));
        any |= low | high;
        all &= low & high;
    }
    return sd_shadows_fold((uint64_t)(any[0] | any[1] | any[2] | any[3]),
                           (uint64_t)(all[0] & all[1] & all[2] & all[3]));
}

struct sd_shadows sd_shadows_of_many(const uint8_t *shadow, size_t size)
{
    return __builtin_cpu_supports("avx2") ? combine_widely(shadow, size)
                                          : combine_narrowly(shadow, size);
}
