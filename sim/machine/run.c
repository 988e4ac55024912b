#include "sim/machine/run.h"

#include "base/assert.h"
#include "sim/machine/memory.h"
#include "sim/machine/trail.h"
#include "sim/machine/watchdog.h"
#include "sim/threads/threads.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <ucontext.h>

#if SD_SANITIZED
#include <sanitizer/asan_interface.h>
#define FORGET_FRAMES __asan_unpoison_memory_region
#define START_SWITCH __sanitizer_start_switch_fiber
#define FINISH_SWITCH __sanitizer_finish_switch_fiber
#else
#define FORGET_FRAMES(start, size) ((void)(start), (void)(size))
#define START_SWITCH(state, bottom, size) ((void)(state), (void)(bottom), (void)(size))
#define FINISH_SWITCH(state, bottom, size) ((void)(state), (void)(bottom), (void)(size))
#endif

enum {
    TICK_MILLISECONDS = 50,
    FRAME_SLACK = 4096,
    STACK_RESERVE = 192 * 1024,
    SIGNAL_STACK = 256 * 1024
};

struct sd_run sd_run;

static struct {
    sd_function *function;
    uint64_t arguments[SD_REGISTER_ARGUMENTS];
    int64_t result;
    void *host_stack_pointer;
    uint64_t abandoned; /* The offset at which a fault left the stack. */
    void *sanitizer_state[2];
    const void *host_stack;
    size_t host_stack_size;
    volatile sig_atomic_t running;
    volatile sig_atomic_t ticks;
    volatile sig_atomic_t is_paused;
    volatile sig_atomic_t timed_out;
    struct {
        size_t needs; /* 0 while the call is within Sundew's limits. */
        const struct sd_limit *limit;
        struct sd_fault endless;
    } excess;
} call;

static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
static struct sigaction host_actions[SD_COUNT(fatal_signals)];
static bool started;

/* Calls `entry` on another stack. sd_stack_leave returns from that call early. */
void sd_stack_enter(void (*entry)(void), void *top, void **saved);
_Noreturn void sd_stack_leave(void *saved);
void sd_stack_switch(void **saved, void *resumed);
__asm__(".pushsection .text\n"
        ".globl sd_stack_enter, sd_stack_leave, sd_stack_switch\n"
        ".hidden sd_stack_enter, sd_stack_leave, sd_stack_switch\n"
        "sd_stack_switch:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rdi)\n"
        "    mov %rsi, %rdi\n"
        "    jmp sd_stack_leave\n"
        "sd_stack_enter:\n"
        "    push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "    mov %rsp, (%rdx)\n"
        "    mov %rdx, %rbx\n"
        "    mov %rsi, %rsp\n"
        "    xor %ebp, %ebp\n"
        "    push %rbx; push %rbx\n"
        "    call *%rdi\n"
        "    pop %rbx\n"
        "    mov (%rbx), %rdi\n"
        "sd_stack_leave:\n"
        "    mov %rdi, %rsp\n"
        "    pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp\n"
        "    ret\n"
        ".popsection\n");

static inline int64_t invoke(sd_function *function, const uint64_t *arguments)
{
    typedef int64_t callee(uint64_t, uint64_t, uint64_t, uint64_t, uint64_t, uint64_t);
    return ((callee *)function)(arguments[0], arguments[1], arguments[2], arguments[3],
                                arguments[4], arguments[5]);
}

static void enter(void)
{
    FINISH_SWITCH(call.sanitizer_state[1], &call.host_stack, &call.host_stack_size);
    sd_threads_enter();
    call.result = invoke(call.function, call.arguments);
    if (call.excess.needs > 0)
        sd_run_fault(SD_FAULT_LIMIT, "%s", call.excess.limit->text);
    sd_threads_leave();
    START_SWITCH(&call.sanitizer_state[1], call.host_stack, call.host_stack_size);
}

static void leave(void)
{
    void (*volatile leave_stack)(void *) = sd_stack_leave; /* Hides that it does not return. */
    call.result = SD_FAULTED;
    START_SWITCH(&call.sanitizer_state[1], call.host_stack, call.host_stack_size);
    leave_stack(call.host_stack_pointer);
}

/* Whatever else a call does beyond a limit may be Sundew's doing. */
static void judge_excess(void)
{
    call.result = SD_FAULTED;
    sd_run.fault = call.excess.endless;
    if (call.timed_out || call.excess.needs == call.excess.limit->endless_after)
        return;
    sd_run.fault.kind = SD_FAULT_LIMIT;
    snprintf(sd_run.fault.text, sizeof sd_run.fault.text, "%s", call.excess.limit->text);
}

int64_t sd_run_call(sd_function *function, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    return sd_run_call_with(function, (const uint64_t[SD_REGISTER_ARGUMENTS]){a, b, c, d});
}

int64_t sd_run_call_with(sd_function *function, const uint64_t arguments[SD_REGISTER_ARGUMENTS])
{
    if (sd_run.fault.kind != SD_NO_FAULT)
        return SD_FAULTED;
    if (call.running)
        return invoke(function, arguments);
    if (sd_run.traps)
        sd_run_debug_trap((uintptr_t)function, true);
    sd_run.traps = false;
    if (sd_trail)
        sd_trail_note_call(function);
    call.function = function;
    memcpy(call.arguments, arguments, sizeof call.arguments);
    call.ticks = 0;
    call.is_paused = false;
    call.excess.needs = 0;
    call.running = true;
    START_SWITCH(&call.sanitizer_state[0], sd_address(SD_CONTEXT_STACKS_START),
                 SD_STACK_END - SD_CONTEXT_STACKS_START);
    sd_stack_enter(enter, sd_address(SD_STACK_END), &call.host_stack_pointer);
    FINISH_SWITCH(call.sanitizer_state[0], NULL, NULL);
    call.running = false;
    if (call.excess.needs > 0)
        judge_excess();
    if (sd_run.fault.kind != SD_NO_FAULT) {
        uint64_t lowest =
            sd_memory.stack_top != SD_STACK_END
                ? SD_MAIN_STACK_START
                : SD_MAX(SD_MIN(call.abandoned, SD_STACK_END) - FRAME_SLACK, SD_STACK_START);
        FORGET_FRAMES(sd_address(lowest), SD_STACK_END - lowest);
        if (sd_memory.stack_top != SD_STACK_END)
            sd_run_forget_frames(sd_memory_stack_floor(), SD_THREAD_STACK);
        sd_memory_leave_frames((uintptr_t)sd_address(sd_memory.stack_top));
        sd_memory.stack_top = SD_STACK_END;
        sd_threads_abandon();
    }
    if (call.timed_out) {
        mprotect(sd_run.code, sd_run.code_size, PROT_READ | PROT_EXEC);
        call.timed_out = false;
    }
    sd_memory_leave_frames((uintptr_t)sd_address(SD_STACK_END));
    if (sd_trail)
        sd_trail_note_return();
    return call.result;
}

void sd_run_switch(void **saved, void *resumed, uint64_t top, void (*start)(void))
{
    if (!resumed) {
        /* Six zeroed registers and the address to return to, in a frame that is aligned as after a
         * call. */
        uintptr_t frame[8] = {[6] = (uintptr_t)start};
        if (!sd_memory_prepare_stack(top))
            sd_run_fault(SD_FAULT_LIMIT, "there is no address space for another stack");
        FORGET_FRAMES(sd_address(top - SD_THREAD_STACK), SD_THREAD_STACK);
        resumed = memcpy(sd_address(top - sizeof frame), frame, sizeof frame);
    }
    sd_memory.stack_top = top;
    sd_stack_switch(saved, resumed);
}

void sd_run_forget_frames(uint64_t offset, size_t size)
{
    FORGET_FRAMES(sd_address(offset), size);
}

void sd_run_copy_stack(void *to, const void *from, size_t size)
{
    if (size == 0)
        return;
    const void *stack = sd_is_in_stack(sd_offset(to)) ? to : from;
    FORGET_FRAMES((const char *)stack - SD_STACK_GUARD, SD_STACK_GUARD + size);
    memcpy(to, from, size);
}

static uintptr_t stack_floor(void)
{
    return (uintptr_t)sd_address(sd_memory_stack_floor());
}

/* The first stack is as large as Linux's. Those of further threads are smaller. */
static enum sd_fault_kind overflow_kind(void)
{
    return sd_memory.stack_top == SD_STACK_END ? SD_FAULT_MEMORY : SD_FAULT_LIMIT;
}

static const char *overflow_text(void)
{
    return sd_memory.stack_top == SD_STACK_END
               ? "the 8 MiB stack overflowed"
               : "Sundew gives a thread or a context 512 KiB of stack";
}

bool sd_run_is_code(uintptr_t address)
{
    return address - (uintptr_t)sd_run.code < sd_run.code_size;
}

enum frame_rank {
    NO_FRAME,
    NAMED_FRAME, /* In the port's `passed_over`. */
    LIBRARY_FRAME,
    OWN_FRAME
};

/* The bitmap of the named functions follows that of the libraries. */
static enum frame_rank rank_of(uintptr_t pc)
{
    size_t byte = pc - (uintptr_t)sd_run.code;
    if (!sd_run_is_code(pc))
        return NO_FRAME;
    if (!sd_run.passed_over)
        return OWN_FRAME;
    if (sd_run.passed_over[sd_run.code_size / 8 + 1 + byte / 8] >> byte % 8 & 1)
        return NAMED_FRAME;
    return sd_run.passed_over[byte / 8] >> byte % 8 & 1 ? LIBRARY_FRAME : OWN_FRAME;
}

/* Follows frame pointers, which both ports and the simulator keep. Only the frames of the highest
 * rank count. */
__attribute__((no_sanitize("address"))) static struct sd_call_site
walk_frames(uintptr_t pc, uintptr_t frame, size_t limit)
{
    struct sd_call_site site = {0};
    uintptr_t lowest = stack_floor() + SD_STACK_GUARD;
    enum frame_rank best = NAMED_FRAME;
    for (size_t depth = 0; depth < limit || best != OWN_FRAME;) {
        enum frame_rank rank = rank_of(pc);
        if (rank > best && depth > 0) {
            site = (struct sd_call_site){0};
            depth = 0;
        }
        best = SD_MAX(best, rank);
        if (rank == best && depth < limit)
            site.frames[depth++] = (uint32_t)(pc - (uintptr_t)sd_address(SD_IMAGE_START));
        if (frame < lowest || frame > (uintptr_t)sd_address(sd_memory.stack_top - 16) ||
            frame % 8 != 0)
            break;
        lowest = frame + 16;
        pc = ((const uintptr_t *)frame)[1] - 1; /* Within the call instruction. */
        frame = ((const uintptr_t *)frame)[0];
    }
    return site;
}

struct sd_call_site sd_run_site(void)
{
    return walk_frames(0, (uintptr_t)__builtin_frame_address(0), SD_SITE_DEPTH);
}

struct sd_call_site sd_run_stack(void)
{
    return walk_frames(0, (uintptr_t)__builtin_frame_address(0), SD_STACK_DEPTH);
}

struct sd_call_site sd_run_frames(size_t limit)
{
    assert(limit <= SD_STACK_DEPTH);
    return walk_frames(0, (uintptr_t)__builtin_frame_address(0), limit);
}

void sd_run_fault(enum sd_fault_kind kind, const char *format, ...)
{
    call.abandoned = sd_offset(__builtin_frame_address(0));
    sd_run.fault.kind = kind;
    sd_run.fault.site = sd_run_stack();
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(sd_run.fault.text, sizeof sd_run.fault.text, format, arguments);
    va_end(arguments);
    leave();
    __builtin_unreachable();
}

void sd_run_outgrow(const struct sd_limit *limit, const char *format, ...)
{
    if (call.excess.needs++ > 0) {
        if (call.excess.needs == call.excess.limit->endless_after)
            sd_run_fault(SD_FAULT_LIMIT, "%s", limit->text);
        return;
    }
    call.excess.limit = limit;
    call.excess.endless = (struct sd_fault){.kind = limit->endless, .site = sd_run_site()};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(call.excess.endless.text, sizeof call.excess.endless.text, format, arguments);
    va_end(arguments);
}

void sd_run_need_stack(void)
{
    if ((uintptr_t)__builtin_frame_address(0) - stack_floor() < STACK_RESERVE)
        sd_run_fault(overflow_kind(), "%s", overflow_text());
}

void sd_run_debug_trap(uintptr_t address, bool is_entry)
{
    __asm__ volatile("int3" : : "D"(address), "S"((uint64_t)is_entry));
}

/* True for ud2 and ud1, which compilers emit to trap. */
static bool is_trap(uintptr_t pc)
{
    const uint8_t *code = (const uint8_t *)pc;
    code += code[0] == 0x67;
    return code[0] == 0x0f && (code[1] == 0x0b || code[1] == 0xb9);
}

static const char *describe_signal(int number, uintptr_t pc, bool overflow,
                                   enum sd_fault_kind *kind)
{
    *kind = SD_FAULT_CRASH;
    if (call.timed_out) {
        *kind = SD_FAULT_HANG;
        return "an endless loop";
    }
    if (overflow) {
        *kind = overflow_kind();
        return overflow_text();
    }
    if (number == SIGILL && sd_run_is_code(pc) && !is_trap(pc)) {
        *kind = SD_FAULT_LIMIT;
        return "this processor lacks an instruction that the port was compiled to use";
    }
    if (number == SIGFPE)
        return "an arithmetic error, such as a division by zero (SIGFPE)";
    if (number == SIGILL || number == SIGTRAP)
        return "a trap or an illegal instruction";
    return sd_run_is_code(pc) ? "a segmentation fault" : "a jump to an address that holds no code";
}

static void on_fatal_signal(int number, siginfo_t *info, void *context)
{
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    sd_finish_failed_assertion();
    if (!call.running || info->si_code <= 0) {
        sd_run_stop(); /* Not the port's doing, so the host's own handling applies. */
        raise(number);
        return;
    }
    uintptr_t pc = (uintptr_t)registers[REG_RIP];
    uintptr_t stack_pointer = (uintptr_t)registers[REG_RSP];
    bool overflow = stack_pointer < stack_floor() + 2 * SD_STACK_GUARD;
    const char *text = describe_signal(number, pc, overflow, &sd_run.fault.kind);
    memcpy(sd_run.fault.text, text, strlen(text) + 1);
    if (pc == (uintptr_t)info->si_addr && !sd_run_is_code(pc) && !overflow &&
        stack_pointer < (uintptr_t)sd_address(SD_STACK_END))
        pc = *(const uintptr_t *)stack_pointer - 1; /* Blame the call. */
    sd_run.fault.site = walk_frames(pc, (uintptr_t)registers[REG_RBP], SD_STACK_DEPTH);
    call.abandoned = sd_offset((void *)stack_pointer);
    registers[REG_RIP] = (greg_t)(uintptr_t)leave;
    registers[REG_RSP] = (greg_t)(uintptr_t)sd_address(SD_STACK_END - 8);
}

/* The tick may interrupt the host's allocator. Withdrawing the right to execute makes the port
 * fault at its own next instruction instead, where leaving is safe. */
static void on_tick(int number)
{
    (void)number;
    if (!call.running || call.is_paused ||
        (unsigned)++call.ticks * TICK_MILLISECONDS <= sd_run.hang_milliseconds)
        return;
    call.timed_out = true;
    mprotect(sd_run.code, sd_run.code_size, PROT_READ); /* NOLINT: a plain system call. */
}

void sd_watchdog_pause(bool is_paused)
{
    call.is_paused = is_paused;
}

void sd_run_start(void)
{
    static char signal_stack[SIGNAL_STACK];
    stack_t current;
    if (sigaltstack(NULL, &current) != 0 || current.ss_flags & SS_DISABLE)
        sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
    struct sigaction fatal = {.sa_sigaction = on_fatal_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    for (size_t i = 0; i < SD_COUNT(fatal_signals) && !started; i++)
        sigaction(fatal_signals[i], &fatal, &host_actions[i]);
    started = true;
    sigaction(SIGVTALRM,
              &(struct sigaction){.sa_handler = on_tick, .sa_flags = SA_ONSTACK | SA_RESTART},
              NULL);
    struct timeval tick = {.tv_usec = TICK_MILLISECONDS * 1000};
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){.it_interval = tick, .it_value = tick}, NULL);
    sd_run.hang_milliseconds = SD_HANG_MILLISECONDS;
}

void sd_run_stop(void)
{
    setitimer(ITIMER_VIRTUAL, &(struct itimerval){0}, NULL);
    for (size_t i = 0; i < SD_COUNT(fatal_signals) && started; i++)
        sigaction(fatal_signals[i], &host_actions[i], NULL);
    started = false;
}
