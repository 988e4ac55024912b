/* sundew/runtime.h: what the simulated machine offers besides memory. All of it is deterministic.
 */
#ifndef SUNDEW_RUNTIME_H
#define SUNDEW_RUNTIME_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Seconds since 1970. Never 0, constant during one call, and later in each following call. */
uint32_t sundew_now(void);

/* The CPU that runs the current call, below `cpu_count`. Successive calls rotate among CPUs. */
unsigned sundew_cpu(unsigned cpu_count);

/* CRC32C of the range, continuing from `seed`, with no inversion before or after.
 * It inspects every byte, so a checksum of torn data makes the explorer branch. */
uint32_t sundew_crc32c(uint32_t seed, const void *data, size_t size);

/* Names a region of the device in counterexamples. A later label wins where two overlap. */
void sundew_label(const void *address, size_t size, const char *name);

/* Reports what a kernel would log as an error, such as freeing a free block. It is a finding. */
_Noreturn void sundew_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* For a port with an allocator of its own. Any access to poisoned bytes is a finding, as a use of
 * freed memory. They must lie in a variable or a heap block, and keep their values. */
void sundew_poison(const void *address, size_t size);
void sundew_unpoison(const void *address, size_t size);

/* For a port with a cache, whose writes all come from one line. It captures the stack where it
 * dirties a buffer, and names that just before it writes the buffer. All zeros stand for no stack.
 */
struct sundew_stack {
    uint32_t frames[4];
};
void sundew_capture_stack(struct sundew_stack *stack);

/* Applies to the next sundew_write or sundew_write_fua. `stack` may be NULL. */
void sundew_dirtied_by(const struct sundew_stack *stack);

/* Likewise, for a write that has waited in a queue: this stands in for the write's own stack. */
void sundew_issued_by(const struct sundew_stack *stack);

#ifdef __cplusplus
}
#endif

#endif
