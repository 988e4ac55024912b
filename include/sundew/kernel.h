/* sundew/kernel.h: the Linux kernel's spellings, so that a port can stay close to its source.
 * Those for locks and threads are in sundew/sync.h, which this includes. */
#ifndef SUNDEW_KERNEL_H
#define SUNDEW_KERNEL_H

#include <sundew/sundew.h>
#include <sundew/sync.h>

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

/* ---- Types and byte order ---- */

typedef unsigned char u8, __u8;
typedef unsigned short u16, __u16, __le16, __be16, umode_t;
typedef unsigned int u32, __u32, __le32, __be32, gfp_t;
typedef unsigned long long u64, __u64, __le64, __be64, phys_addr_t, sector_t;
typedef signed char s8, __s8;
typedef short s16, __s16;
typedef int s32, __s32;
typedef long long s64, __s64;
typedef unsigned long pgoff_t;
#ifndef __USE_MISC
typedef long loff_t;
#endif

#define cpu_to_le16(x) ((__le16)(x))
#define cpu_to_le32(x) ((__le32)(x))
#define cpu_to_le64(x) ((__le64)(x))
#define le16_to_cpu(x) ((u16)(x))
#define le32_to_cpu(x) ((u32)(x))
#define le64_to_cpu(x) ((u64)(x))
#define cpu_to_be16(x) __builtin_bswap16(x)
#define cpu_to_be32(x) __builtin_bswap32(x)
#define cpu_to_be64(x) __builtin_bswap64(x)
#define be16_to_cpu(x) __builtin_bswap16(x)
#define be32_to_cpu(x) __builtin_bswap32(x)
#define be64_to_cpu(x) __builtin_bswap64(x)
#define le16_add_cpu(pointer, n) ((void)(*(pointer) += (u16)(n)))
#define le32_add_cpu(pointer, n) ((void)(*(pointer) += (u32)(n)))
#define le64_add_cpu(pointer, n) ((void)(*(pointer) += (u64)(n)))

/* ---- Annotations and arithmetic ---- */

#define __user
#define __force
#define __init
#define __exit
#define __packed __attribute__((packed))
#define __aligned(n) __attribute__((aligned(n)))
#define __maybe_unused __attribute__((unused))
#define ____cacheline_aligned __aligned(SUNDEW_CACHE_LINE)
#define likely(x) __builtin_expect(!!(x), 1)
#define unlikely(x) __builtin_expect(!!(x), 0)

#define PAGE_SHIFT 12
#define PAGE_SIZE (1UL << PAGE_SHIFT)
#define PAGE_MASK (~(PAGE_SIZE - 1))
#define L1_CACHE_BYTES SUNDEW_CACHE_LINE
#define BITS_PER_LONG 64

#define BIT(n) (1UL << (n))
#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define DIV_ROUND_UP(n, d) (((n) + (d)-1) / (d))
#define BITS_TO_LONGS(n) DIV_ROUND_UP(n, BITS_PER_LONG)
#define round_down(n, power) ((n) & ~((__typeof__(n))(power)-1))
#define round_up(n, power) round_down((n) + (__typeof__(n))(power)-1, power)
#define ALIGN(n, power) round_up(n, power)
#define IS_ALIGNED(n, power) (round_down(n, power) == (n))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

/* Each argument is evaluated once. */
#define SUNDEW_PICK(type, a, relation, b)                                                          \
    __extension__({                                                                                \
        type first_ = (a), second_ = (b);                                                          \
        first_ relation second_ ? first_ : second_;                                                \
    })
#define min_t(type, a, b) SUNDEW_PICK(type, a, <, b)
#define max_t(type, a, b) SUNDEW_PICK(type, a, >, b)
#define min(a, b) min_t(__typeof__(1 ? (a) : (b)), a, b)
#define max(a, b) max_t(__typeof__(1 ? (a) : (b)), a, b)

/* ---- Errors and messages. BUG_ON and WARN_ON are findings. ---- */

#define BUG() sundew_error("BUG()")
#define BUG_ON(condition) ((condition) ? sundew_error("BUG_ON(%s)", #condition) : (void)0)
#define WARN_ON(condition)                                                                         \
    __extension__({                                                                                \
        if (condition)                                                                             \
            sundew_error("WARN_ON(%s)", #condition);                                               \
        false;                                                                                     \
    })
#define WARN_ON_ONCE WARN_ON
#define BUILD_BUG_ON(condition) _Static_assert(!(condition), #condition)
#define panic sundew_error

#define MAX_ERRNO 4095
#define ERR_PTR(error) ((void *)(long)(error))
#define PTR_ERR(pointer) ((long)(pointer))
#define IS_ERR(pointer) ((unsigned long)(pointer) >= (unsigned long)-MAX_ERRNO)
#define IS_ERR_OR_NULL(pointer) ((unsigned long)(pointer) + MAX_ERRNO <= MAX_ERRNO)

#define KERN_CRIT ""
#define KERN_ERR ""
#define KERN_WARNING ""
#define KERN_NOTICE ""
#define KERN_INFO ""
#define KERN_DEBUG ""
#define printk printf
#define pr_err printf
#define pr_warn printf
#define pr_notice printf
#define pr_info printf
#define pr_debug printf

/* ---- Memory ---- */

#define GFP_KERNEL 0U
#define GFP_NOFS 0U
#define GFP_ATOMIC 0U
#define __GFP_ZERO 1U

#define kmalloc(size, flags) ((flags)&__GFP_ZERO ? calloc(1, size) : malloc(size))
#define kzalloc(size, flags) calloc(1, size)
#define kcalloc(count, size, flags) calloc(count, size)
#define kmalloc_array(count, size, flags) kmalloc((count) * (size), flags)
#define krealloc(block, size, flags) realloc(block, size)
#define kstrdup(text, flags) strdup(text)
#define kvmalloc kmalloc
#define kvzalloc kzalloc
#define vmalloc malloc
#define vzalloc(size) calloc(1, size)
#define kfree(block) free((void *)(block))
#define kvfree kfree
#define vfree kfree

/* They return how many bytes were not copied. */
#define copy_to_user(to, from, size) (memcpy(to, from, size), 0UL)
#define copy_from_user copy_to_user
#define __copy_to_user copy_to_user
#define __copy_from_user copy_to_user
#define clear_user(to, size) (memset(to, 0, size), 0UL)
#define __clear_user clear_user
#define memcpy_mcsafe(to, from, size) (memcpy(to, from, size), 0)

#define crc32c sundew_crc32c

/* ---- Persistence ---- */

#define wmb() sundew_fence()
#define mb() smp_mb()
#define pmem_wmb() sundew_fence()
#define rmb() barrier()
#define clwb(address) sundew_flush((const void *)(address), 1)
#define clflushopt clwb
#define clflush(address) sundew_clflush((const void *)(address), 1)
#define arch_wb_cache_pmem sundew_flush
#define clflush_cache_range(address, size) (sundew_fence(), sundew_persist(address, size))

/* Only whole aligned words, and one aligned half after them, bypass the cache. */
SUNDEW_HELPER void sundew_copy_streaming(void *to, const void *from, size_t size, bool flush)
{
    size_t head = size == 4 && (uintptr_t)to % 4 == 0 ? 0 : -(uintptr_t)to % 8;
    head = head < size ? head : size;
    size_t tail = head + (size - head) / 4 * 4;
    memcpy(to, from, head);
    if (flush)
        sundew_flush(to, head);
    sundew_copy_nt((char *)to + head, (const char *)from + head, tail - head);
    memcpy((char *)to + tail, (const char *)from + tail, size - tail);
    if (flush)
        sundew_flush((char *)to + tail, size - tail);
}

/* Both still need a fence. The second leaves its unaligned ends in the cache, unflushed. */
#define memcpy_flushcache(to, from, size) sundew_copy_streaming(to, from, size, true)
#define __copy_from_user_inatomic_nocache(to, from, size)                                          \
    (sundew_copy_streaming(to, from, size, false), 0)

/* Both yield whether they stored. Only the first is a fence. */
#define cmpxchg_double(...) SUNDEW_EXCHANGE_PAIR("lock; ", __VA_ARGS__)
#define cmpxchg_double_local(...) SUNDEW_EXCHANGE_PAIR("", __VA_ARGS__)
#define SUNDEW_EXCHANGE_PAIR(prefix, first, second, old_first, old_second, new_first, new_second)  \
    __extension__({                                                                                \
        u64 low_ = (u64)(old_first), high_ = (u64)(old_second);                                    \
        bool stored_;                                                                              \
        __asm__ volatile(prefix "cmpxchg16b %1; sete %0"                                           \
                         : "=q"(stored_), "+m"(*(first)), "+a"(low_), "+d"(high_)                  \
                         : "b"((u64)(new_first)), "c"((u64)(new_second))                           \
                         : "memory", "cc");                                                        \
        stored_;                                                                                   \
    })

/* ---- Bitmaps. The versions without underscores are locked, and so fence. ---- */

#define SUNDEW_BIT_WORD(n, map) ((map)[(n) / BITS_PER_LONG])
#define BIT_MASK(n) BIT((n) % BITS_PER_LONG)

SUNDEW_HELPER bool test_bit(unsigned long n, const unsigned long *map)
{
    return READ_ONCE(SUNDEW_BIT_WORD(n, map)) & BIT_MASK(n);
}

SUNDEW_HELPER void __set_bit(unsigned long n, unsigned long *map)
{
    SUNDEW_BIT_WORD(n, map) |= BIT_MASK(n);
}

SUNDEW_HELPER void __clear_bit(unsigned long n, unsigned long *map)
{
    SUNDEW_BIT_WORD(n, map) &= ~BIT_MASK(n);
}

SUNDEW_HELPER void set_bit(unsigned long n, unsigned long *map)
{
    __atomic_fetch_or(&SUNDEW_BIT_WORD(n, map), BIT_MASK(n), __ATOMIC_SEQ_CST);
}

SUNDEW_HELPER void clear_bit(unsigned long n, unsigned long *map)
{
    __atomic_fetch_and(&SUNDEW_BIT_WORD(n, map), ~BIT_MASK(n), __ATOMIC_SEQ_CST);
}

SUNDEW_HELPER unsigned long sundew_find_bit(const unsigned long *map, unsigned long size,
                                            unsigned long n, bool value)
{
    while (n < size && test_bit(n, map) != value)
        n++;
    return n < size ? n : size;
}

#define find_next_bit(map, size, start) sundew_find_bit(map, size, start, true)
#define find_next_zero_bit(map, size, start) sundew_find_bit(map, size, start, false)
#define find_first_bit(map, size) find_next_bit(map, size, 0)
#define find_first_zero_bit(map, size) find_next_zero_bit(map, size, 0)

/* ---- Lists ---- */

struct list_head {
    struct list_head *next;
    struct list_head *prev;
};

#define LIST_HEAD(name) struct list_head name = {&(name), &(name)}

SUNDEW_HELPER void INIT_LIST_HEAD(struct list_head *head)
{
    *head = (struct list_head){head, head};
}

SUNDEW_HELPER void list_add(struct list_head *item, struct list_head *after)
{
    *item = (struct list_head){after->next, after};
    item->next->prev = item->prev->next = item;
}

SUNDEW_HELPER void list_del(struct list_head *item)
{
    item->prev->next = item->next;
    item->next->prev = item->prev;
    *item = (struct list_head){0};
}

#define list_add_tail(item, head) list_add(item, (head)->prev)
#define list_empty(head) ((head)->next == (head))
#define list_entry container_of
#define list_first_entry(head, type, member) list_entry((head)->next, type, member)
#define list_next_entry(item, member) list_first_entry(&(item)->member, __typeof__(*(item)), member)
#define list_for_each_entry(item, head, member)                                                    \
    for ((item) = list_first_entry(head, __typeof__(*(item)), member); &(item)->member != (head);  \
         (item) = list_next_entry(item, member))
#define list_for_each_entry_safe(item, spare, head, member)                                        \
    for ((item) = list_first_entry(head, __typeof__(*(item)), member);                             \
         &(item)->member != (head) && ((spare) = list_next_entry(item, member), true);             \
         (item) = (spare))

#endif
