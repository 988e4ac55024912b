/* The undo log and the ready lines, against whole copies of some globals. */
#include "sim/machine/ready.h"
#include "sim/machine/shadows.h"
#include "tests/support/engine.h"

enum {
    LINES = 12,
    SIZE = LINES * SD_LINE,
    DEPTH = 6,
    STEPS = 3000
};

struct copy {
    uint8_t bytes[SIZE];
    uint8_t shadows[SIZE];
};

static void change(struct copy *now, uint64_t *seed)
{
    static const uint8_t shadows[] = {SD_PLAIN, SD_PLAIN, SD_READABLE, SD_FREED | SD_POISONED};
    size_t start = random_below(seed, SIZE);
    size_t size = 1 + random_below(seed, (uint32_t)(SIZE - start)) / (1 + random_below(seed, 4));
    sd_memory_save(SD_IMAGE_START + start, size);
    if (random_below(seed, 2)) {
        memset(now->bytes + start, (int)random_below(seed, 256), size);
        memcpy(sd_address(SD_IMAGE_START + start), now->bytes + start, size);
    } else {
        memset(now->shadows + start, shadows[random_below(seed, SD_COUNT(shadows))], size);
        memcpy(sd_shadow(SD_IMAGE_START + start), now->shadows + start, size);
        sd_ready_forget(SD_IMAGE_START + start, size);
    }
    sd_ready_learn(SD_IMAGE_START + start, true);
    sd_ready_learn(SD_IMAGE_START + random_below(seed, SIZE), false);
}

/* Returns whether it is ready for stores. */
static bool check_ready(uint64_t line)
{
    struct sd_shadows shadows = sd_shadows_of(line, SD_LINE);
    size_t index = sd_ready_index(line);
    ck_assert(!SD_READY_TO_LOAD[index] || shadows.all & SD_READABLE); /* RDY1 */
    ck_assert(!SD_READY_TO_STORE[index] ||
              (shadows.all & SD_WRITABLE &&
               sd_memory.epochs[line / SD_LINE] == sd_memory.epoch)); /* RDY2 */
    ck_assert(!sd_is_known_plain(line) ||
              (shadows.all == SD_PLAIN && shadows.any == SD_PLAIN)); /* RDY4 */
    return SD_READY_TO_STORE[index];
}

START_TEST(marks_merges_and_boots_agree_with_copies)
{
    struct sd_error err;
    uint64_t seed = (uint64_t)_i;
    ck_assert(sd_memory_open(&err) == SD_OK && (_i % 2 || sd_ready_open(&err) == SD_OK));
    struct copy booted = {0};
    memset(booted.shadows, SD_PLAIN, SIZE);
    memset(sd_shadow(SD_IMAGE_START), SD_PLAIN, SIZE);
    struct copy now = booted;
    struct copy copies[DEPTH] = {now};
    struct sd_mark marks[DEPTH] = {sd_memory_mark()};
    uint32_t count = 1;
    size_t ready_count = 0;
    for (size_t step = 0; step < STEPS; step++) {
        uint32_t choice = random_below(&seed, 12);
        if (choice < 2 && count < DEPTH) {
            copies[count] = now;
            marks[count++] = sd_memory_mark();
        } else if (choice == 2) {
            count = 1 + random_below(&seed, count);
            sd_memory_rollback(&marks[count - 1]);
            now = copies[count - 1];
        } else if (choice == 3) {
            count = 1 + random_below(&seed, count);
            sd_memory_merge(&marks[count - 1]);
        } else if (choice == 4) {
            sd_memory_boot();
            now = booted;
        } else {
            change(&now, &seed);
        }
        ck_assert(memcmp(sd_address(SD_IMAGE_START), now.bytes, SIZE) == 0 &&
                  memcmp(sd_shadow(SD_IMAGE_START), now.shadows, SIZE) == 0);
        if (sd_ready_is_open)
            ready_count += check_ready(SD_IMAGE_START + random_below(&seed, LINES) * SD_LINE);
    }
    ck_assert_int_eq(ready_count > 0, sd_ready_is_open);
    sd_memory_close();
}

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, marks_merges_and_boots_agree_with_copies, 0, 8);
}
