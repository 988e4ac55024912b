#include "sim/compile/atomic_marks.h"

#include "base/file.h"

#include <string.h>

/* The instruction's ordering as an __ATOMIC_ constant, or -1 if it orders nothing between threads.
 * `*start` is set to the space before it. */
static int find_order(const char *instruction, const char **start)
{
    static const struct {
        const char *word;
        int order;
    } orders[] = {{" monotonic,", __ATOMIC_RELAXED},
                  {" acquire,", __ATOMIC_ACQUIRE},
                  {" release,", __ATOMIC_RELEASE},
                  {" acq_rel,", __ATOMIC_ACQ_REL},
                  {" seq_cst,", __ATOMIC_SEQ_CST}};
    for (size_t i = 0; i < SD_COUNT(orders) && !strstr(instruction, " syncscope("); i++) {
        *start = strstr(instruction, orders[i].word);
        if (*start)
            return orders[i].order;
    }
    return -1;
}

/* The second operand, which in a load and in a store is the address with its type. */
static const char *find_address(const char *instruction, const char *end)
{
    int depth = 0;
    bool is_quoted = false;
    const char *next = instruction;
    for (; next < end && (*next != ',' || depth > 0 || is_quoted); next++) {
        is_quoted ^= *next == '"';
        if (!is_quoted)
            depth += (strchr("([{<", *next) != NULL) - (strchr(")]}>", *next) != NULL);
    }
    return next < end ? next + 1 : end;
}

static void add_mark(const char *instruction, size_t number, struct sd_text *output)
{
    const char *end;
    int order = find_order(instruction, &end);
    if (order < 0)
        return;
    if (sd_starts_with(instruction, "fence")) {
        sd_text_add(output, "  call void @__sd_mark_fence(i32 %d)", order);
    } else {
        const char *address = find_address(instruction, end);
        sd_text_add(output,
                    "  %%sd.address%zu = ptrtoint%.*s to i64\n"
                    "  call void @__sd_mark_%s(i64 %%sd.address%zu, i32 %d)",
                    number, (int)(end - address), address,
                    sd_starts_with(instruction, "load") ? "load" : "store", number, order);
    }
    const char *place = strstr(end, ", !dbg !");
    if (place)
        sd_text_bytes(output, place, 1 + strcspn(place + 1, ","));
    sd_text_add(output, "\n");
}

void sd_mark_atomics(char *input, struct sd_text *output)
{
    struct sd_text ended = {0}; /* With a comma after the ordering, whatever follows. */
    size_t number = 0;
    for (char *line; (line = sd_next_line(&input)); number++) {
        const char *load = sd_starts_with(line, "  %") ? strstr(line, " = load atomic ") : NULL;
        if (load || sd_starts_with(line, "  store atomic ") || sd_starts_with(line, "  fence ")) {
            ended.count = 0;
            sd_text_add(&ended, "%s,", load ? load + strlen(" = ") : line + strlen("  "));
            add_mark(ended.items, number, output);
        }
        sd_text_add(output, "%s\n", line);
    }
    free(ended.items);
    sd_text_add(output, "declare void @__sd_mark_load(i64, i32) nounwind nonlazybind\n"
                        "declare void @__sd_mark_store(i64, i32) nounwind nonlazybind\n"
                        "declare void @__sd_mark_fence(i32) nounwind nonlazybind\n");
}
