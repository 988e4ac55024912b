/* bench/recovery/machine.c: the least that runs the unit without Sundew. It prints the mean
 * microseconds of a recovery after each operation. Flushes, fences and locks cost nothing here,
 * and neither does putting the device and the globals back. */
#include <sundew/sundew.h>

#include <nmmintrin.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <ucontext.h>

enum {
    ROUNDS = 1000,
    STACK_SIZE = 64 << 10,
    HEAP_SIZE = 4 << 20
};

extern const struct sundew_unit sundew_unit_recovery;
extern char __data_start[], _end[];

static char *heap __attribute__((section(".data"))); /* The unit clears the rest. */

void *__wrap_malloc(size_t size);
void *__wrap_calloc(size_t count, size_t size);
void __wrap_free(void *block);

void *__wrap_malloc(size_t size)
{
    void *block = heap;
    heap += (size + 15) / 16 * 16;
    return block;
}

void *__wrap_calloc(size_t count, size_t size)
{
    return memset(__wrap_malloc(count * size), 0, count * size);
}

uint32_t sundew_crc32c(uint32_t seed, const void *data, size_t size)
{
    const uint8_t *byte = data;
    for (uint64_t word; size >= 8; size -= 8, byte += 8) {
        memcpy(&word, byte, 8);
        seed = (uint32_t)_mm_crc32_u64(seed, word);
    }
    while (size-- > 0)
        seed = _mm_crc32_u8(seed, *byte++);
    return seed;
}

/* A port has at most one thread of its own, which runs while the caller waits. */
static ucontext_t contexts[2];
static unsigned running;

sundew_thread sundew_spawn(void (*run)(void *), void *argument, const char *name)
{
    (void)name;
    getcontext(&contexts[1]);
    contexts[1].uc_stack = (stack_t){.ss_sp = __wrap_malloc(STACK_SIZE), .ss_size = STACK_SIZE};
    makecontext(&contexts[1], (void (*)(void))run, 1, argument);
    return 2;
}

sundew_thread sundew_self(void)
{
    return running + 1;
}

bool sundew_wait(bool may_time_out)
{
    (void)may_time_out;
    running = !running;
    swapcontext(&contexts[!running], &contexts[running]);
    return true;
}

/* clang-format off */
/* NOLINTBEGIN(misc-unused-parameters): most of these have nothing to do. */
void __wrap_free(void *block) {}
void sundew_copy_nt(void *destination, const void *source, size_t size) { memcpy(destination, source, size); }
void sundew_set_nt(void *destination, int byte, size_t size) { memset(destination, byte, size); }
void sundew_store16(void *destination, uint64_t low, uint64_t high) { memcpy(destination, (uint64_t[]){low, high}, 16); }
void sundew_flush(const void *address, size_t size) {}
void sundew_persist(const void *address, size_t size) {}
void sundew_fence(void) {}
uint32_t sundew_now(void) { return 1; }
unsigned sundew_cpu(unsigned cpu_count) { return 0; }
void sundew_label(const void *address, size_t size, const char *name) {}
void sundew_error(const char *format, ...) { abort(); }
void *sundew_mark_load(const volatile void *address, int order) { return (void *)address; }
void *sundew_mark_store(const volatile void *address, int order) { return (void *)address; }
void sundew_join(sundew_thread thread) {}
void sundew_interrupt(sundew_thread thread) {}
bool sundew_is_interrupted(void) { return false; }
void sundew_yield(void) { sundew_wait(false); }
void sundew_lock(const void *lock) {}
void sundew_lock_shared(const void *lock) {}
bool sundew_try_lock(const void *lock, bool shared) { return true; }
void sundew_unlock(const void *lock) {}
void sundew_prepare_wait(const void *channel) {}
void sundew_wake(const void *channel) {}
void sundew_read_section_begin(void) {}
void sundew_read_section_end(void) {}
void sundew_await_readers(void) {}
void sundew_lock_taken(const void *lock, enum sundew_hold hold) {}
void sundew_lock_released(const void *lock) {}
void sundew_happens_before(const void *object) {}
void sundew_happens_after(const void *object) {}
void sundew_statistic(const volatile void *address, size_t size) {}
enum sundew_reading sundew_set_reading(enum sundew_reading mode) { return mode; }
/* NOLINTEND(misc-unused-parameters) */
/* clang-format on */

static char *reserve(size_t size)
{
    return mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static char *copy_of(const void *bytes, size_t size)
{
    return memcpy(reserve(size), bytes, size);
}

/* Each round changes the same lines. Putting back only those leaves the processor's caches warm. */
static size_t list_changes(const char *device, const char *image, size_t size, size_t *lines)
{
    size_t count = 0;
    for (size_t line = 0; line < size; line += SUNDEW_CACHE_LINE) {
        if (memcmp(device + line, image + line, SUNDEW_CACHE_LINE) != 0)
            lines[count++] = line;
    }
    return count;
}

/* The clock is the wall's, since asking for CPU time costs a good part of a recovery. */
static double microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

int main(void)
{
    const struct sundew_unit *unit = &sundew_unit_recovery;
    size_t size = unit->device_size;
    size_t globals_size = (uintptr_t)_end - (uintptr_t)__data_start;
    char *device = reserve(size);
    char *recovery_heap = reserve(HEAP_SIZE);
    char *pristine = copy_of(__data_start, globals_size);
    size_t *lines = (size_t *)reserve(size);
    double spent = 0;
    size_t count = 0;
    heap = reserve(HEAP_SIZE);
    unit->setup(device, size);
    for (const struct sundew_operation *operation = unit->operations; operation->run; operation++) {
        operation->run(device, size);
        char *image = copy_of(device, size);
        char *globals = copy_of(__data_start, globals_size);
        size_t changed = 0;
        for (int round = 0; round < ROUNDS; round++, count++) {
            memcpy(__data_start, pristine, globals_size);
            heap = recovery_heap;
            double start = microseconds();
            unit->recover(device, size, 0, 0);
            spent += microseconds() - start;
            if (round == 0)
                changed = list_changes(device, image, size, lines);
            for (size_t i = 0; i < changed; i++)
                memcpy(device + lines[i], image + lines[i], SUNDEW_CACHE_LINE);
        }
        memcpy(__data_start, globals, globals_size);
    }
    printf("%f\n", spent / (double)count);
    return 0;
}
