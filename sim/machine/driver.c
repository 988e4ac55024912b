#include "sim/machine/driver.h"

#include "models/reference/calls/row.h"
#include "models/reference/view.h"
#include "sim/machine/behaviour.h"
#include "sim/machine/choices.h"
#include "sim/machine/device.h"
#include "sim/machine/event_log.h"
#include "sim/machine/imports.h"
#include "sim/machine/shadows.h"
#include "sim/machine/unit.h"
#include "sim/machine/watch.h"

#include <string.h>

enum {
    GAP = 64,
    JUNK = 0xaa,
    MESSAGE_LIMIT = 200
};

/* Arguments lie in the exchange area with exact bounds, and vanish before the next call. */
static uint64_t exchange_top = SD_EXCHANGE_START;
static uint64_t buffer; /* The offset of the last read's destination. */

static void begin(void)
{
    if (sd_watch.is_concurrent)
        return;
    memset(sd_shadow(SD_EXCHANGE_START), 0, exchange_top - SD_EXCHANGE_START);
    exchange_top = SD_EXCHANGE_START;
}

void sd_drive_forget_arguments(void)
{
    begin();
}

void *sd_drive_lend(size_t size, bool writable)
{
    if (size + 2 * GAP > SD_EXCHANGE_END - exchange_top)
        sd_run_fault(SD_FAULT_LIMIT,
                     "the threads of one workload may read and write 64 MiB in all");
    uint64_t offset = exchange_top + GAP;
    exchange_top = offset + (size + GAP - 1) / GAP * GAP;
    memset(sd_shadow(offset), writable ? SD_READABLE | SD_WRITABLE | SD_SCRATCH : SD_READABLE,
           size);
    return sd_address(offset);
}

static uint64_t lend_string(const char *text)
{
    size_t size = strlen(text) + 1;
    return (uintptr_t)memcpy(sd_drive_lend(size, false), text, size);
}

static uint64_t lend_buffer(size_t size)
{
    buffer = sd_offset(memset(sd_drive_lend(size, true), JUNK, size));
    return (uintptr_t)sd_address(buffer);
}

static void *lend_result(size_t size)
{
    return memset(sd_drive_lend(size, true), 0, size);
}

/* Deciding may fault, so it runs as a call. */
void sd_drive_decide(const void *lent, size_t size)
{
    if (sd_shadows_of(sd_offset(lent), size).any & SD_UNDECIDED)
        sd_run_call((sd_function *)sd_memory_inspect, (uintptr_t)lent, size, 0, 0);
}

static void take_result(void *result, const void *lent, size_t size)
{
    sd_drive_decide(lent, size);
    memcpy(result, lent, size);
}

static int64_t narrow(int64_t result)
{
    return result == SD_FAULTED ? result : (int32_t)result;
}

/* CALL is for functions that return int, whose register has undefined upper bits. */
#define CALL_WIDE(name, a, b, c, d) sd_run_call((sd_function *)port->calls.name, (a), (b), (c), (d))
#define CALL(name, a, b, c, d) narrow(CALL_WIDE(name, a, b, c, d))

int64_t sd_drive_configure(const struct sd_port *port, struct sundew_config *config)
{
    if (!port->calls.configure)
        return 0;
    begin();
    void *lent = memcpy(lend_result(sizeof *config), config, sizeof *config);
    int64_t result = CALL(configure, (uintptr_t)lent, 0, 0, 0);
    memcpy(config, lent, sizeof *config);
    return result;
}

static void construct(const struct sd_port *port)
{
    bool traps = sd_run.traps;
    sd_run.traps = false;
    for (size_t i = 0; i < port->image.constructor_count; i++)
        sd_run_call(port->image.constructors[i], 0, 0, 0, 0);
    sd_run.traps = traps;
}

int64_t sd_drive_boot(const struct sd_port *port)
{
    begin();
    sd_device.is_off = true;
    construct(port);
    int64_t result = CALL(boot, sd_memory.device_size, 0, 0, 0);
    sd_device.is_off = false;
    memset(SD_LIBRARY->free_lists, 0, sizeof SD_LIBRARY->free_lists);
    sd_memory_adopt();
    return result;
}

static void boot(const struct sd_port *port)
{
    begin();
    sd_run.fault.kind = SD_NO_FAULT;
    if (sd_recorder.console)
        sd_recorder.console->count = 0;
    sd_memory_boot();
    if (!port->calls.boot)
        construct(port);
}

static int64_t call_on_device(sd_function *function, uint64_t a, uint64_t b)
{
    bool is_mapped = sd_device.model.is_mapped;
    return sd_run_call(function, is_mapped ? (uintptr_t)sd_address(SD_DEVICE_START) : 0,
                       sd_memory.device_size, a, b);
}

static int64_t boot_into(const struct sd_port *port, int (*function)(void *, size_t))
{
    boot(port);
    return narrow(call_on_device((sd_function *)function, 0, 0));
}

static int64_t call_unit(sd_function *function)
{
    if (function)
        call_on_device(function, 0, 0);
    return sd_run.fault.kind == SD_NO_FAULT ? 0 : SD_FAULTED;
}

int64_t sd_drive_unit_setup(const struct sd_port *port)
{
    boot(port);
    return call_unit((sd_function *)port->unit->setup);
}

int64_t sd_drive_unit_operation(const struct sd_port *port, const char *name)
{
    const struct sundew_operation *operation = sd_unit_operation(port->unit, name);
    return call_unit((sd_function *)operation->run);
}

static int64_t call_with_history(const struct sd_port *port, sd_function *function, size_t started,
                                 size_t returned)
{
    sd_unit_history.operations = port->unit->operations;
    sd_unit_history.count = started;
    int64_t result = call_on_device(function, started, returned);
    sd_unit_history.count = 0;
    return result;
}

int64_t sd_drive_unit_recover(const struct sd_port *port, size_t started, size_t returned)
{
    boot(port);
    call_with_history(port, (sd_function *)port->unit->recover, started, returned);
    return sd_run.fault.kind == SD_NO_FAULT ? 0 : SD_FAULTED;
}

int64_t sd_drive_unit_resume(const struct sd_port *port, size_t started, size_t returned,
                             size_t *stop)
{
    *stop = (size_t)call_with_history(port, (sd_function *)port->unit->resume, started, returned);
    return sd_run.fault.kind == SD_NO_FAULT ? 0 : SD_FAULTED;
}

int64_t sd_drive_mkfs(const struct sd_port *port)
{
    if (port->calls.mkfs && !port->start.is_given)
        return boot_into(port, port->calls.mkfs);
    boot(port);
    return sd_run.fault.kind == SD_NO_FAULT ? 0 : SD_FAULTED;
}

int64_t sd_drive_mount(const struct sd_port *port)
{
    return boot_into(port, port->calls.mount);
}

int64_t sd_drive_unmount(const struct sd_port *port)
{
    begin();
    return port->calls.unmount ? CALL(unmount, 0, 0, 0, 0) : 0;
}

int64_t sd_drive_stat(const struct sd_port *port, const char *path, struct sundew_stat *result)
{
    begin();
    void *lent = lend_result(sizeof *result);
    int64_t status = CALL(stat, lend_string(path), (uintptr_t)lent, 0, 0);
    take_result(result, lent, sizeof *result);
    return sd_run.fault.kind == SD_NO_FAULT ? status : SD_FAULTED;
}

int64_t sd_drive_space(const struct sd_port *port, struct sundew_space *result)
{
    begin();
    void *lent = lend_result(sizeof *result);
    int64_t status = CALL(space, (uintptr_t)lent, 0, 0, 0);
    take_result(result, lent, sizeof *result);
    return status;
}

/* The port gets no pointer to this, so it cannot pass a wrong one back. */
static struct {
    struct sd_arena *arena;
    struct sd_words *names;
} listing;

static void emit(void *context, const char *name, size_t length)
{
    (void)context;
    if (!listing.names)
        sd_run_fault(SD_FAULT_CRASH, "emit was called after readdir had returned");
    if (listing.names->count >= SD_LISTING_LIMIT)
        sd_run_fault(SD_FAULT_HANG, "an endless directory listing");
    length = SD_MIN(length, (size_t)SD_PATH_LIMIT);
    sd_run_need_stack();
    sd_memory_inspect(name, length);
    if (length > 0 && length <= 2 && memcmp(name, "..", length) == 0)
        return;
    char *copy = sd_arena_substring(listing.arena, length ? name : "", length);
    for (size_t i = 0; i < length; i++) {
        if (copy[i] == '\0')
            copy[i] = '/';
    }
    SD_PUSH(*listing.names, copy);
}

int64_t sd_drive_readdir(const struct sd_port *port, const char *path, struct sd_arena *arena,
                         struct sd_words *names)
{
    begin();
    listing.arena = arena;
    listing.names = names;
    int64_t result = CALL(readdir, lend_string(path), (uintptr_t)emit, 0, 0);
    listing.names = NULL;
    return result;
}

int64_t sd_drive_list_xattrs(const struct sd_port *port, sundew_handle file, struct sd_arena *arena,
                             struct sd_words *names)
{
    begin();
    listing.arena = arena;
    listing.names = names;
    int64_t result = CALL(list_xattrs, file, (uintptr_t)emit, 0, 0);
    listing.names = NULL;
    return result;
}

int64_t sd_drive_get_xattr(const struct sd_port *port, sundew_handle file, const char *name,
                           const uint8_t **value)
{
    begin();
    uint64_t lent_name = lend_string(name);
    uint64_t lent = lend_buffer(SD_XATTR_SIZE_LIMIT);
    int64_t size = CALL_WIDE(get_xattr, file, lent_name, lent, SD_XATTR_SIZE_LIMIT);
    *value = sd_address(buffer);
    if (size > 0 && size <= SD_XATTR_SIZE_LIMIT)
        sd_drive_decide(*value, (size_t)size);
    return sd_run.fault.kind == SD_NO_FAULT ? size : SD_FAULTED;
}

static int64_t run_check(const char *(*check)(void), char *message)
{
    const char *text = check();
    if (text)
        memcpy(message, text, sd_memory_inspect_string(text, MESSAGE_LIMIT));
    return text != NULL;
}

const char *sd_drive_check(const struct sd_port *port, struct sd_arena *arena)
{
    if (!port->calls.check)
        return NULL;
    begin();
    char message[MESSAGE_LIMIT + 1] = "";
    int64_t failed = sd_run_call((sd_function *)run_check, (uintptr_t)port->calls.check,
                                 (uintptr_t)message, 0, 0);
    return failed == 1 ? sd_printable(arena, message) : NULL;
}

/* What a request has been lent, and where its results lie. */
struct loan {
    sundew_handle *new_file;
    uint64_t buffer;
};

static uint64_t pass(const struct sd_port *port, const struct sd_call *step,
                     struct sd_passed passed, const sundew_handle *file, struct loan *loan)
{
    switch (passed.as) {
    case SD_PASS_TEXT:
        return lend_string(passed.text);
    case SD_PASS_FILE:
        return *file;
    case SD_PASS_NEW_FILE:
        loan->new_file = lend_result(sizeof *file);
        return (uintptr_t)loan->new_file;
    case SD_PASS_DATA: {
        uint8_t *data = sd_drive_lend(step->length, false);
        sd_call_data(step, step->offset, data, step->length);
        return (uintptr_t)data;
    }
    case SD_PASS_BUFFER:
        loan->buffer = lend_buffer(step->length);
        return loan->buffer;
    case SD_PASS_ACTION:
        return sd_port_action(port, passed.text);
    default:
        return passed.number;
    }
}

int64_t sd_drive_step(const struct sd_port *port, const struct sd_call *step, sundew_handle *file)
{
    const struct sd_op_row *row = sd_op_rows[step->op];
    struct sd_port_call request = row->request(&port->calls, step);
    begin();
    if (!request.function)
        return 0;
    uint64_t arguments[SD_REGISTER_ARGUMENTS] = {0};
    struct loan loan = {0};
    for (size_t i = 0; request.arguments[i].as; i++)
        arguments[i] = pass(port, step, request.arguments[i], file, &loan);
    int64_t result = sd_run_call_with(request.function, arguments);
    if (loan.new_file)
        take_result(file, loan.new_file, sizeof *file);
    if (loan.buffer)
        buffer = loan.buffer - SD_MEMORY_BASE; /* Another thread may have read meanwhile. */
    if (!(row->traits & (SD_READS_BYTES | SD_WRITES_BYTES)))
        result = narrow(result);
    if (sd_behaviour.is_noted)
        sd_behaviour_note_result(result);
    return result;
}

int64_t sd_drive_readlink(const struct sd_port *port, const char *path)
{
    begin();
    uint64_t lent = lend_string(path);
    return CALL_WIDE(readlink, lent, lend_buffer(SD_PAGE), SD_PAGE, 0);
}

const uint8_t *sd_drive_bytes(size_t start, size_t size)
{
    return sd_shadows_of(buffer + start, size).any & SD_UNDECIDED ? NULL
                                                                  : sd_address(buffer + start);
}

void sd_drive_atoms(size_t start, sd_atom *atoms, size_t size)
{
    sd_memory_get(buffer + start, atoms, size);
}
