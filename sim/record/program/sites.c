/* libdw unwinds the stack. That is slow, so a *trail* remembers where the return addresses lay, and
 * stands for every later call that finds the same ones there. */
#include "sim/record/program/sites.h"

#include "base/map.h"
#include "sim/record/program/recorder.h"
#include "sim/record/program/symbols.h"

#include <elfutils/libdwfl.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/user.h>

enum {
    VIEW_LIMIT = 16, /* Each holds its modules open. */
    FRAME_LIMIT = 48,
    TRAILS_A_PLACE = 32,
    STACK_POINTER = 7 /* In DWARF. */
};

struct trail {
    uint32_t next; /* 1 + the index of another with the same key. */
    uint64_t instruction;
    uint64_t stack;
    const char *site;
    size_t count;
    struct iovec slots[FRAME_LIMIT];
    uint64_t returns[FRAME_LIMIT];
};

/* Of one thread. */
struct view {
    pid_t thread; /* 0 if it is free. */
    uint64_t last_use;
    Dwfl *modules;
    struct user_regs_struct registers;
    SD_VEC(struct trail) trails;
    struct sd_map first_trails;
};

struct sd_call_sites {
    struct sd_symbols symbols;
    struct view views[VIEW_LIMIT];
    uint64_t uses;
};

struct sd_call_sites *sd_call_sites_open(struct sd_arena *arena)
{
    struct sd_call_sites *sites = sd_alloc(sizeof *sites);
    sites->symbols.arena = arena;
    return sites;
}

static void close_view(struct view *view)
{
    dwfl_end(view->modules);
    free(view->trails.items);
    sd_map_free(&view->first_trails);
    *view = (struct view){0};
}

void sd_call_sites_forget(struct sd_call_sites *sites, pid_t thread)
{
    for (struct view *view = sites->views; view < sites->views + VIEW_LIMIT; view++) {
        if (view->thread == thread)
            close_view(view);
    }
}

void sd_call_sites_close(struct sd_call_sites *sites)
{
    for (size_t i = 0; i < VIEW_LIMIT; i++)
        close_view(&sites->views[i]);
    sd_symbols_free(&sites->symbols);
    free(sites);
}

static pid_t next_thread(Dwfl *modules, void *context, void **thread_context)
{
    (void)modules;
    bool is_first = *thread_context == NULL;
    *thread_context = context;
    return is_first ? ((struct view *)context)->thread : 0;
}

static bool read_word(Dwfl *modules, Dwarf_Addr address, Dwarf_Word *word, void *context)
{
    (void)modules;
    return sd_tracee_read(((struct view *)context)->thread, address, word, sizeof *word);
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
    const struct user_regs_struct *own = &((struct view *)context)->registers;
    const Dwarf_Word all[] = {own->rax, own->rdx, own->rcx, own->rbx, own->rsi, own->rdi,
                              own->rbp, own->rsp, own->r8,  own->r9,  own->r10, own->r11,
                              own->r12, own->r13, own->r14, own->r15, own->rip};
    return dwfl_thread_state_registers(thread, 0, SD_COUNT(all), all);
}

/* libdw's standard search may ask a server. This one looks only under /usr/lib/debug, and never for
 * the C library, whose lines are not the program's. */
static int find_debug_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
                           const char *file, const char *link, GElf_Word sum, char **found)
{
    if (sd_is_runtime(name))
        return -1;
    return dwfl_build_id_find_debuginfo(module, data, name, base, file, link, sum, found);
}

static void open_modules(struct view *view)
{
    static const Dwfl_Callbacks files = {.find_elf = dwfl_linux_proc_find_elf,
                                         .find_debuginfo = find_debug_file};
    static const Dwfl_Thread_Callbacks threads = {.next_thread = next_thread,
                                                  .memory_read = read_word,
                                                  .set_initial_registers = set_registers};
    dwfl_end(view->modules);
    view->modules = dwfl_begin(&files);
    if (view->modules && dwfl_linux_proc_report(view->modules, view->thread) == 0 &&
        dwfl_report_end(view->modules, NULL, NULL) == 0 &&
        dwfl_attach_state(view->modules, NULL, view->thread, &threads, view))
        return;
    dwfl_end(view->modules);
    view->modules = NULL;
}

static struct view *view_of(struct sd_call_sites *sites, pid_t thread)
{
    struct view *oldest = sites->views;
    for (struct view *view = sites->views; view < sites->views + VIEW_LIMIT; view++) {
        if (view->thread == thread)
            return view;
        oldest = view->last_use < oldest->last_use ? view : oldest;
    }
    close_view(oldest);
    oldest->thread = thread;
    open_modules(oldest);
    return oldest;
}

struct unwinding {
    struct sd_symbols *symbols;
    struct view *view;
    struct trail trail;
    struct sd_site_parts parts;
    bool is_lost; /* An address lies in no module that is known. */
};

static int on_frame(Dwfl_Frame *frame, void *context)
{
    struct unwinding *unwinding = context;
    struct trail *trail = &unwinding->trail;
    Dwarf_Addr address;
    Dwarf_Word stack;
    if (!dwfl_frame_pc(frame, &address, NULL) || dwfl_frame_reg(frame, STACK_POINTER, &stack) != 0)
        return DWARF_CB_ABORT;
    if (stack != trail->stack) {
        trail->slots[trail->count] =
            (struct iovec){.iov_base = (void *)(stack - sizeof stack), .iov_len = sizeof stack};
        trail->returns[trail->count++] = address;
    }
    Dwfl_Module *module = dwfl_addrmodule(unwinding->view->modules, address - 1);
    unwinding->is_lost = !module;
    bool wants_more =
        module && sd_site_parts_add(&unwinding->parts, unwinding->symbols, module, address - 1);
    return wants_more && trail->count < FRAME_LIMIT ? DWARF_CB_OK : DWARF_CB_ABORT;
}

static struct trail unwind(struct sd_call_sites *sites, struct view *view)
{
    const struct unwinding start = {
        .symbols = &sites->symbols,
        .view = view,
        .trail = {.instruction = view->registers.rip, .stack = view->registers.rsp}};
    struct unwinding unwinding = start;
    dwfl_getthread_frames(view->modules, view->thread, on_frame, &unwinding);
    if (unwinding.is_lost) { /* A library may have been loaded since. */
        unwinding = start;
        open_modules(view);
        if (view->modules)
            dwfl_getthread_frames(view->modules, view->thread, on_frame, &unwinding);
    }
    unwinding.trail.site = sd_site_parts_text(&unwinding.parts, sites->symbols.arena);
    return unwinding.trail;
}

static bool is_on_trail(const struct view *view, const struct trail *trail)
{
    uint64_t found[FRAME_LIMIT];
    size_t size = trail->count * sizeof *found;
    return trail->instruction == view->registers.rip && trail->stack == view->registers.rsp &&
           process_vm_readv(view->thread, &(struct iovec){.iov_base = found, .iov_len = size}, 1,
                            trail->slots, trail->count, 0) == (ssize_t)size &&
           memcmp(found, trail->returns, size) == 0;
}

const char *sd_site_of_call(struct sd_call_sites *sites, pid_t thread)
{
    struct view *view = view_of(sites, thread);
    view->last_use = ++sites->uses;
    if (!view->modules || ptrace(PTRACE_GETREGS, thread, NULL, &view->registers) != 0)
        return NULL;
    uint64_t key = view->registers.rip ^ view->registers.rsp << 16;
    size_t tried = 0;
    for (uint32_t next = sd_map_get(&view->first_trails, key); next; tried++) {
        const struct trail *trail = &view->trails.items[next - 1];
        if (is_on_trail(view, trail))
            return trail->site;
        next = trail->next;
    }
    struct trail trail = unwind(sites, view);
    if (tried < TRAILS_A_PLACE) {
        trail.next = sd_map_put(&view->first_trails, key, (uint32_t)view->trails.count + 1);
        SD_PUSH(view->trails, trail);
    }
    return trail.site;
}
