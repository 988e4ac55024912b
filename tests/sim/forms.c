/* Litmus programs in C: each way to write a flush, a fence or a non-temporal store.
 * A unit's summary is the litmus program that it must behave like. */
#include <sundew/kernel.h>

#include <immintrin.h>
#include <libpmem.h>
#include <stdatomic.h>

struct memory {
    _Alignas(64) long long x;
    long long w; /* On x's line. */
    _Alignas(64) long long y;
    _Alignas(64) long long z;
};

static const long long one = 1;

static void report(void *device, size_t size, size_t started, size_t returned)
{
    (void)size, (void)started, (void)returned;
    const struct memory *m = device;
    sundew_error("w=%lld x=%lld y=%lld z=%lld", m->w, m->x, m->y, m->z);
}

#define FORM(name, litmus, ...)                                                                    \
    static void run_##name(void *device, size_t size)                                              \
    {                                                                                              \
        (void)size;                                                                                \
        volatile struct memory *m = device;                                                        \
        long long *x = device;                                                                     \
        (void)m, (void)x;                                                                          \
        __VA_ARGS__;                                                                               \
    }                                                                                              \
    SUNDEW_UNIT(name) = {SUNDEW_API_VERSION, litmus, sizeof(struct memory),                        \
                         .operations = SUNDEW_OPERATIONS({"run", run_##name}), .recover = report};

#define ASM(...) __asm__ volatile(__VA_ARGS__ : "memory")

/* y tells whether the form waits, and z whether a later fence completes it. */
#define THEN                                                                                       \
    barrier();                                                                                     \
    m->y = 1;                                                                                      \
    sundew_fence();                                                                                \
    m->z = 1
#define AFTER "store y 1\nsfence\nstore z 1\n"
#define FLUSH(name, litmus, ...)                                                                   \
    FORM(name, "store x 1\n" litmus "\n" AFTER, m->x = 1; barrier(); __VA_ARGS__; THEN)
#define FENCE(name, litmus, ...)                                                                   \
    FORM(name, "store x 1\nclwb x\n" litmus "\n" AFTER, m->x = 1; clwb(x); __VA_ARGS__; THEN)
#define STORE(name, litmus, ...)                                                                   \
    FORM(name, "store w 1\n" litmus "\n" AFTER, m->w = 1; barrier(); __VA_ARGS__; THEN)

/* NOLINTBEGIN: odd C is the point. */
FLUSH(no_flush, "", (void)0)
FLUSH(header_flush, "clwb x", sundew_flush(x, 8))
FLUSH(header_clflush, "clflush x", sundew_clflush(x, 8))
FLUSH(header_persist, "clwb x\nsfence", sundew_persist(x, 8))
FLUSH(intrinsic_clwb, "clwb x", _mm_clwb(x))
FLUSH(intrinsic_clflushopt, "clflushopt x", _mm_clflushopt(x))
FLUSH(intrinsic_clflush, "clflush x", _mm_clflush(x))
FLUSH(assembly_clwb, "clwb x", ASM("clwb %0" : "+m"(*x) :))
FLUSH(assembly_clflushopt, "clflushopt x", ASM("clflushopt (%0)" : : "r"(x)))
FLUSH(assembly_clflush, "clflush x", ASM("clflush %0" : "+m"(*x) :))
FLUSH(prefixed_clflush, "clflushopt x", ASM(".byte 0x66; clflush %0" : "+m"(*x) :))
FLUSH(prefixed_xsaveopt, "clwb x", ASM(".byte 0x66; xsaveopt %0" : "+m"(*x) :))
FLUSH(padded_clflush, "clflush x", ASM(".byte 0x3e; clflush %0" : "+m"(*x) :))
FLUSH(clwb_in_bytes, "clwb x", ASM(".byte 0x66, 0x0f, 0xae, 0x30" : : "a"(x)))
FLUSH(libpmem_flush, "clwb x", pmem_flush(x, 8))
FLUSH(libpmem_persist, "clwb x\nsfence", pmem_persist(x, 8))
FLUSH(libpmem_msync, "clwb x\nsfence", pmem_msync(x, 8))
FLUSH(kernel_write_back, "clwb x", arch_wb_cache_pmem(x, 8))
FLUSH(kernel_flush_range, "mfence\nclflushopt x\nmfence", clflush_cache_range(x, 8))

FENCE(header_fence, "sfence", sundew_fence())
FENCE(intrinsic_sfence, "sfence", _mm_sfence())
FENCE(intrinsic_mfence, "mfence", _mm_mfence())
FENCE(intrinsic_lfence, "", _mm_lfence())
FENCE(assembly_sfence, "sfence", ASM("sfence" : :))
FENCE(assembly_locked_add, "mfence", ASM("lock; addl $0, (%%rsp)" : :))
FENCE(builtin_synchronize, "mfence", __sync_synchronize())
FENCE(release_fence, "", atomic_thread_fence(memory_order_release))
FENCE(locked_global, "mfence", static _Atomic int counter; m->w = counter++)
FENCE(locked_exchange, "xchg w 1", atomic_exchange((_Atomic long long *)x + 1, 1))
FENCE(libpmem_drain, "sfence", pmem_drain())
FENCE(kernel_wmb, "sfence", wmb())
FENCE(kernel_smp_wmb, "", smp_wmb())

STORE(plain_store, "store x 1", m->x = 1)
STORE(release_store, "store x 1",
      atomic_store_explicit((_Atomic long long *)x, 1, memory_order_release))
STORE(sequential_store, "xchg x 1", atomic_store((_Atomic long long *)x, 1))
STORE(header_nt, "ntstore x 1", sundew_copy_nt(x, &one, 8))
STORE(intrinsic_nt, "ntstore x 1", _mm_stream_si64(x, 1))
STORE(intrinsic_nt32, "ntstore x 1", _mm_stream_si32((int *)x, 1))
STORE(intrinsic_nt128, "ntstore x 1\nntstore w 2",
      _mm_stream_si128((__m128i *)x, _mm_set_epi64x(2, 1)))
STORE(assembly_nt, "ntstore x 1", ASM("movnti %1, %0" : "=m"(*x) : "r"(one)))
STORE(assembly_nt_loop, "ntstore x 2\nntstore w 1", long count = 2;
      ASM("1: movnti %1, (%0); addq $8, %0; decq %1; jnz 1b"
          : "+r"(x), "+r"(count)
          :))
STORE(libpmem_nodrain, "ntstore x 1", pmem_memcpy_nodrain(x, &one, 8))
STORE(libpmem_copy, "ntstore x 1\nsfence", pmem_memcpy_persist(x, &one, 8))
STORE(libpmem_temporal, "store x 1\nclwb x\nsfence", pmem_memcpy(x, &one, 8, PMEM_F_MEM_TEMPORAL))
STORE(kernel_flushcache, "ntstore x 1", memcpy_flushcache(x, &one, 8))
STORE(kernel_flushcache_tail, "store x 1\nclwb x", memcpy_flushcache(x, &one, 3))
STORE(kernel_nocache_tail, "store x 1", (void)__copy_from_user_inatomic_nocache(x, &one, 3))
/* NOLINTEND */
