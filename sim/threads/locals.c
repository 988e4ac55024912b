/* sim/threads/locals.c: thread-local variables. Under -femulated-tls, the compiler asks for the
 * address of one at each use.
 *
 * A thread's copy is a heap block, made at its first use, so it rolls back and goes at the next
 * boot. The lists that find the copies are Sundew's own: keeping them is no access of the port's.
 */
#include "sim/threads/fibers.h"

#include <string.h>

struct copy {
    sundew_thread thread;
    void *address;
    const struct copy *older;
};

/* The compiler emits one for each variable. */
struct control {
    size_t size;
    size_t alignment;
    const struct copy *copies;
    const void *initial; /* NULL for zeros. */
};

struct sd_destructor {
    sundew_thread thread;
    void (*run)(void *object);
    void *object;
    struct sd_destructor *older;
};

/* What the port's `boot` has allocated is out of a mount's reach. */
static bool is_of_this_boot(const void *block)
{
    return block && sd_offset(block) > sd_memory.heap_floor;
}

static void set_link(void *link, const void *target)
{
    sd_memory_save(sd_offset(link), sizeof target);
    memcpy(link, &target, sizeof target);
}

static void *address_of(struct control *control)
{
    sundew_thread self = sd_fiber_self();
    for (const struct copy *copy = control->copies; is_of_this_boot(copy); copy = copy->older) {
        if (copy->thread == self)
            return copy->address;
    }
    void *address = sd_port_aligned_alloc(control->alignment, control->size);
    if (control->initial)
        memcpy(address, control->initial, control->size);
    else
        memset(address, 0, control->size);
    struct copy *copy = sd_port_malloc(sizeof *copy);
    *copy = (struct copy){.thread = self, .address = address, .older = control->copies};
    set_link(&control->copies, copy);
    return address;
}

static int add_destructor(void (*run)(void *), void *object)
{
    struct sd_destructor *destructor = sd_port_malloc(sizeof *destructor);
    *destructor = (struct sd_destructor){
        .thread = sd_fiber_self(), .run = run, .object = object, .older = SD_LIBRARY->destructors};
    set_link(&SD_LIBRARY->destructors, destructor);
    return 0;
}

void sd_thread_locals_destroy(void)
{
    /* A destructor may add another, or let other threads run, so each search starts afresh. */
    struct sd_destructor **link = &SD_LIBRARY->destructors;
    while (is_of_this_boot(*link)) {
        struct sd_destructor *destructor = *link;
        if (destructor->thread != sd_fiber_self()) {
            link = &destructor->older;
            continue;
        }
        set_link(link, destructor->older);
        destructor->run(destructor->object);
        link = &SD_LIBRARY->destructors;
    }
}

const struct sd_import sd_thread_local_imports[] = {
    SD_IMPORT("__emutls_get_address", address_of),
    SD_IMPORT("__cxa_thread_atexit", add_destructor),
    {0},
};
