/* Units that each touch memory in one way. `to` and `from` lie on the device. The pattern runs as
 * an operation, where every store must be logged, and as recovery, where it reads torn bytes. */
#include <sundew/kernel.h>

#include <immintrin.h>
#include <stdarg.h>
#include <stdatomic.h>

enum {
    AREA = 256
};

struct pair {
    long a, b;
};
struct large {
    long words[8];
};
struct huge {
    long words[24];
};
struct bits {
    unsigned low : 3, middle : 9, high : 20;
};
struct packed_bits {
    unsigned low : 4, value : 24, high : 4;
} __attribute__((packed));
struct packed {
    char tag;
    long value;
} __attribute__((packed));
typedef long vector16 __attribute__((vector_size(16)));
typedef long vector32 __attribute__((vector_size(32)));

#define OPAQUE static __attribute__((noinline))
OPAQUE struct large make_large(long seed)
{
    return (struct large){{seed, 2, 3, 4, 5, 6, 7, seed}};
}
OPAQUE struct pair make_pair(long seed)
{
    return (struct pair){seed, seed + 1};
}
OPAQUE long sum_large(struct large value)
{
    return value.words[0] + 3 * value.words[1];
}
__attribute__((noinline)) long sum_huge(struct huge value)
{
    return value.words[5];
}
__attribute__((noinline)) long sum_many(long a, long b, long c, long d, long e, long f, long g,
                                        long h)
{
    return a + b + c + d + e + f + g + h;
}
OPAQUE long sum_pair(struct pair value)
{
    return value.a + 3 * value.b;
}
OPAQUE struct pair load_pair(const void *from)
{
    return *(const struct pair *)from;
}
OPAQUE struct large load_large(const void *from)
{
    return *(const struct large *)from;
}
OPAQUE long sum_variadic(int unused, ...)
{
    va_list list;
    va_start(list, unused);
    long sum = sum_large(va_arg(list, struct large));
    va_end(list);
    return sum;
}
OPAQUE long first_byte(const void *bytes)
{
    return *(const volatile char *)bytes; /* NOLINT: it may be unset. */
}
OPAQUE void overwrite_large(struct large value, const void *from)
{
    memcpy(&value, from, sizeof value);
    first_byte(&value.words[7]);
}
static int compare_bytes(const void *a, const void *b)
{
    return *(const char *)a - *(const char *)b;
}

static void fill(void *device, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((char *)device)[i] = (char)(i % 32 == 31 ? 0 : '1' + i % 7);
}

/* Leaves the first two words of both areas pending. */
static void tear(void *device, size_t size)
{
    (void)size;
    sundew_set_nt(device, '8', 16);
    sundew_set_nt((char *)device + AREA, '9', 16);
}

#define AS(type, pointer) (*(type *)(pointer))
#define PATTERN(name, ...)                                                                         \
    OPAQUE void name##_body(char *to, char *from)                                                  \
    {                                                                                              \
        (void)from;                                                                                \
        __VA_ARGS__;                                                                               \
    }                                                                                              \
    static void name##_run(void *device, size_t size)                                              \
    {                                                                                              \
        (void)size;                                                                                \
        name##_body(device, (char *)device + AREA);                                                \
    }                                                                                              \
    static void name##_recover(void *device, size_t size, size_t started, size_t returned)         \
    {                                                                                              \
        (void)started, (void)returned;                                                             \
        name##_run(device, size);                                                                  \
        sundew_error("%x", sundew_crc32c(0, device, AREA));                                        \
    }                                                                                              \
    SUNDEW_UNIT(store_##name) = {SUNDEW_API_VERSION, .device_size = 2 * AREA, .setup = fill,       \
                                 .operations = SUNDEW_OPERATIONS({"run", name##_run}),             \
                                 .recover = name##_recover};                                       \
    SUNDEW_UNIT(load_##name) = {SUNDEW_API_VERSION, .device_size = 2 * AREA, .setup = fill,        \
                                .operations = SUNDEW_OPERATIONS({"tear", tear}),                   \
                                .recover = name##_recover};

/* NOLINTBEGIN: odd C is the point. */
PATTERN(scalar, AS(long, to) = AS(long, from))
PATTERN(compound, AS(long, to) += 1)
PATTERN(volatile_scalar, AS(volatile int, to) = AS(const volatile int, from))
PATTERN(unaligned, AS(struct packed, to).value = AS(struct packed, from).value + 1)
PATTERN(struct_copy, AS(struct large, to) = AS(struct large, from))
PATTERN(small_struct_copy, AS(struct pair, to) = AS(struct pair, from))
PATTERN(struct_swap, struct large kept = AS(struct large, to);
        AS(struct large, to) = AS(struct large, from); AS(struct large, to + 64) = kept)
PATTERN(struct_result, AS(struct large, to) = make_large(*from))
PATTERN(small_struct_result, AS(struct pair, to) = make_pair(*from))
PATTERN(struct_argument, AS(long, to) = sum_large(AS(struct large, from)))
PATTERN(small_struct_argument, AS(long, to) = sum_pair(AS(struct pair, from)))
PATTERN(struct_through_local, struct large copy = AS(struct large, from);
        AS(long, to) = sum_large(copy))
PATTERN(local_field, struct large copy = AS(struct large, from); AS(long, to) = copy.words[1])
PATTERN(local_scalar, long value; memcpy(&value, from, 8); AS(long, to) = value)
PATTERN(local_overwritten, long words[2]; memcpy(words, from, 16); words[0] = 1;
        memcpy(to, words, 16))
PATTERN(global_field, static struct large copy; copy = AS(struct large, from);
        AS(long, to) = copy.words[1])
PATTERN(returned_pair, AS(long, to) = load_pair(from).b)
PATTERN(returned_large, AS(long, to) = load_large(from).words[1])
PATTERN(variadic_argument, AS(long, to) = sum_variadic(0, AS(struct large, from)))
PATTERN(reused_argument, overwrite_large(make_large(1), from);
        AS(long, to) = sum_large(make_large(*from)) + sum_large(make_large(5)))
PATTERN(
    reused_array, volatile int size = 16; long first; {
        char array[size];
        memcpy(array, from, 16);
        first = array[0];
    } AS(long, to) = first + sum_variadic(0, make_large(7)))
PATTERN(
    reused_slot, long first; {
        struct large copy = AS(struct large, from);
        first = first_byte(&copy);
    } AS(long, to) = first + sum_variadic(0, make_large(7)))
PATTERN(atomic_local, volatile int size = 8; char array[size]; _Alignas(64) long aligned[8] = {0};
        _Atomic long local; AS(long, to) = AS(long, from); atomic_store(&local, 1);
        first_byte(array); first_byte(aligned))
PATTERN(address_space, *(__attribute__((address_space(1))) long *)(uintptr_t)to = AS(long, from))
PATTERN(bitfield, AS(struct bits, to).middle = 5)
PATTERN(packed_bitfield, AS(struct packed_bits, to).value = AS(struct packed_bits, from).value)
PATTERN(long_double, AS(long double, to) = AS(long double, from))
PATTERN(double_value, AS(double, to) = AS(double, from) * 2)
PATTERN(wide_integer, AS(__int128, to) = AS(__int128, from) / 3)
PATTERN(vector16, AS(vector16, to) += AS(vector16, from))
PATTERN(vector32, AS(vector32, to) += AS(vector32, from))
PATTERN(vector_intrinsics, _mm_storeu_si128((void *)(to + 1), _mm_loadu_si128((void *)from)))
PATTERN(vectorised_loop, for (int i = 0; i < 128; i++) to[i] ^= from[i])
PATTERN(zeroing_loop, for (int i = 4; i < 100; i++) to[i] = 0)
PATTERN(memcpy, memcpy(to + 3, from, 40))
PATTERN(memmove, memmove(to + 3, to, 40))
PATTERN(memset, memset(to + 3, *from, 40))
PATTERN(memcmp, *to = memcmp(from, "99999999", 8) == 0)
PATTERN(builtin_memcpy, __builtin_memcpy(to, from, 16))
PATTERN(builtin_memset, __builtin_memset(to + 4, 0, 24))
PATTERN(builtin_memcmp, *to = __builtin_memcmp(from, "99999999", 8) == 0)
PATTERN(strcpy, strcpy(to, from))
PATTERN(strncpy, strncpy(to, from, 48))
PATTERN(strcat, strcat(to, from))
PATTERN(strcmp, *to = strncmp(from, "9999", 4) == 0)
PATTERN(strchr, *to = strchr(from, '9') != NULL)
PATTERN(strtol, AS(long, to) = strtol(from + 15, NULL, 10))
PATTERN(strdup, char *copy = strdup(from); *to = *copy; free(copy))
PATTERN(realloc, char *copy = realloc(memcpy(malloc(16), from, 16), 999); *to = copy[9]; free(copy))
PATTERN(snprintf, snprintf(to, 20, "%s!", from))
PATTERN(qsort, qsort(to, 24, 1, compare_bytes))
PATTERN(atomic_operator, AS(_Atomic long, to) += AS(_Atomic long, from))
PATTERN(atomic_store, atomic_store(&AS(_Atomic long, to), atomic_load(&AS(_Atomic long, from))))
PATTERN(atomic_exchange, AS(long, to + 32) = atomic_exchange(&AS(_Atomic long, to), 1))
PATTERN(atomic_and, AS(long, to + 32) = __atomic_fetch_and(&AS(long, to), 0xff0f, __ATOMIC_SEQ_CST))
PATTERN(compare_exchange,
        AS(long, to + 32) = __sync_val_compare_and_swap(&AS(long, to), 0x3838383838383838, 1))
PATTERN(compare_exchange16,
        AS(__int128, to + 32) = __sync_val_compare_and_swap(&AS(__int128, to), 0, 1))
PATTERN(stream, _mm_stream_si64((void *)to, AS(long long, from)))
PATTERN(stream16, _mm_stream_si128((void *)to, AS(__m128i, from)))
PATTERN(assembly_move, long value; __asm__("movq %1, %0"
                                           : "=r"(value)
                                           : "m"(AS(long, from)));
        __asm__("movq %1, %0"
                : "=m"(AS(long, to))
                : "r"(value)))
PATTERN(assembly_pointer, __asm__ volatile("movq (%1), %%rax; addq %%rax, 8(%0)"
                                           :
                                           : "r"(to), "r"(from)
                                           : "rax", "memory"))
PATTERN(assembly_lock, __asm__ volatile("lock; incq %0" : "+m"(AS(long, to))))
PATTERN(assembly_repeat, size_t count = 20; __asm__ volatile("rep movsb"
                                                             : "+D"(to), "+S"(from), "+c"(count)
                                                             :
                                                             : "memory"))
PATTERN(assembly_either, __asm__ volatile("addq %1, %0"
                                          : "+rm"(AS(long, to))
                                          : "r"(AS(long, from))))
PATTERN(condition, *to = *from == '9')
PATTERN(rotation, AS(unsigned, to) = __builtin_rotateleft32(AS(unsigned, to), 3))
PATTERN(conversion, AS(float, to) = (float)AS(int, from + 6))
PATTERN(vector_part, AS(short, to + 32) = (short)_mm_extract_epi16(
                         _mm_add_epi8(AS(__m128i, to), _mm_loadl_epi64((void *)from)), 3))
PATTERN(pushed_after_copy, struct huge copy = AS(struct huge, from); AS(long, to) = sum_huge(copy);
        AS(long, to + 8) = sum_many(1, 2, 3, 4, 5, 6, 7, 8) + from[0])
PATTERN(kernel_copy, memcpy_flushcache(to + 3, from, 30))
PATTERN(kernel_bitmap, set_bit(find_first_zero_bit((void *)from, 64) + 6, (void *)to))
/* NOLINTEND */
