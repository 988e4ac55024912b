/* sim/record/pmem/preload/libpmemobj.c: which ranges a transaction covers, and whose idea a flush
 * was.
 *
 * The library may leave any of these by longjmp, so none holds the lock across it. */
#include "sim/record/pmem/preload/preload.h"

#include <wchar.h>

enum {
    STAGE_NONE,
    STAGE_WORK
};

struct object {
    uint64_t pool;
    uint64_t offset;
};

int pmemobj_tx_stage(void);
void *pmemobj_direct(struct object object);
size_t pmemobj_alloc_usable_size(struct object object);

static bool has_library; /* Looking for it is slow, and so waits until it has been called. */

bool is_in_transaction(void)
{
    return has_library && HIDDEN(pmemobj_tx_stage)() == STAGE_WORK;
}

static void note(enum sd_wire_kind kind, const void *address, size_t size, const void *caller)
{
    if (is_in_mode(SD_WIRE_RECORDING))
        record_range(address, size, describe(kind, caller));
}

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types and whole lists. */
#define ADDER(name, parameters, arguments, address)                                                \
    EXPORTED int name parameters                                                                   \
    {                                                                                              \
        note(SD_WIRE_TX_ADD, address, size, CALLER);                                               \
        return HIDDEN(name) arguments;                                                             \
    }

ADDER(pmemobj_tx_add_range, (struct object object, uint64_t skip, size_t size),
      (object, skip, size), (char *)HIDDEN(pmemobj_direct)(object) + skip)
ADDER(pmemobj_tx_xadd_range, (struct object object, uint64_t skip, size_t size, uint64_t flags),
      (object, skip, size, flags), (char *)HIDDEN(pmemobj_direct)(object) + skip)
ADDER(pmemobj_tx_add_range_direct, (const void *start, size_t size), (start, size), start)
ADDER(pmemobj_tx_xadd_range_direct, (const void *start, size_t size, uint64_t flags),
      (start, size, flags), start)

static struct object note_new(struct object object, const void *caller)
{
    if (object.offset && is_in_mode(SD_WIRE_RECORDING))
        note(SD_WIRE_TX_NEW, HIDDEN(pmemobj_direct)(object),
             HIDDEN(pmemobj_alloc_usable_size)(object), caller);
    return object;
}

#define ALLOCATOR(name, parameters, arguments)                                                     \
    EXPORTED struct object name parameters {                                                       \
        return note_new(HIDDEN(name) arguments, CALLER);                                           \
    }

ALLOCATOR(pmemobj_tx_alloc, (size_t size, uint64_t type), (size, type))
ALLOCATOR(pmemobj_tx_zalloc, (size_t size, uint64_t type), (size, type))
ALLOCATOR(pmemobj_tx_xalloc, (size_t size, uint64_t type, uint64_t flags), (size, type, flags))
ALLOCATOR(pmemobj_tx_realloc, (struct object old, size_t size, uint64_t type), (old, size, type))
ALLOCATOR(pmemobj_tx_zrealloc, (struct object old, size_t size, uint64_t type), (old, size, type))
ALLOCATOR(pmemobj_tx_strdup, (const char *text, uint64_t type), (text, type))
ALLOCATOR(pmemobj_tx_xstrdup, (const char *text, uint64_t type, uint64_t flags),
          (text, type, flags))
ALLOCATOR(pmemobj_tx_wcsdup, (const wchar_t *text, uint64_t type), (text, type))
ALLOCATOR(pmemobj_tx_xwcsdup, (const wchar_t *text, uint64_t type, uint64_t flags),
          (text, type, flags))

/* Every transaction macro asks this before its body runs. */
EXPORTED int pmemobj_tx_stage(void)
{
    has_library = true;
    return HIDDEN(pmemobj_tx_stage)();
}

EXPORTED int pmemobj_tx_end(void)
{
    int result = HIDDEN(pmemobj_tx_end)();
    if (is_in_mode(SD_WIRE_RECORDING) && pmemobj_tx_stage() == STAGE_NONE)
        record_event(describe(SD_WIRE_TX_END, CALLER));
    return result;
}

#define ON_BEHALF(name, parameters, arguments)                                                     \
    EXPORTED void name parameters                                                                  \
    {                                                                                              \
        is_on_behalf = true;                                                                       \
        HIDDEN(name) arguments;                                                                    \
        is_on_behalf = false;                                                                      \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

ON_BEHALF(pmemobj_persist, (void *pool, const void *start, size_t size), (pool, start, size))
ON_BEHALF(pmemobj_flush, (void *pool, const void *start, size_t size), (pool, start, size))
ON_BEHALF(pmemobj_drain, (void *pool), (pool))
