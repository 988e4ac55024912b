#include "sim/machine/trail.h"

#include "sim/machine/watch.h"
#include "sim/names/naming.h"

#include <assert.h>
#include <string.h>
#include <sys/mman.h>

enum {
    STEP_LIMIT = 4 << 20,
    LOAD_LIMIT = 1 << 20,
    LOGGED_LIMIT = 64 << 20, /* Bytes, after which the probe's stores are left out. */
    WIDEST_LOAD = 64,

    /* `movb $1, flag(%rip)` becomes `call *slot(%rip); nop`. */
    FLAG_SIZE = 7,
    CALL_SIZE = 6,
    PUSH_RBP = 0x55,
    SLOT = SD_IMAGE_START - SD_LINE /* No port may touch it. */
};

struct sd_trail *sd_trail;

/* The assembly below knows this layout. */
__attribute__((used)) static struct {
    struct sd_trail_step *next;
    uint64_t room;
} cursor;

static struct {
    const struct sd_image *image;
    struct sd_decider decider;
    bool was_watched;
    bool logs_probe;
} saved;

/* Appends the low halves of the return address and of the stack pointer. It changes no register
 * and no flag. Ports have no red zone. */
void sd_trail_block_entry(void);
__asm__(".pushsection .text\n"
        ".globl sd_trail_block_entry\n"
        ".hidden sd_trail_block_entry\n"
        "sd_trail_block_entry:\n"
        "    push %rcx; mov cursor+8(%rip), %rcx; jrcxz 1f\n"
        "    lea -1(%rcx), %rcx; mov %rcx, cursor+8(%rip)\n"
        "    push %rax; mov cursor(%rip), %rax\n"
        "    mov 16(%rsp), %ecx; mov %ecx, (%rax); mov %esp, 4(%rax)\n"
        "    lea 8(%rax), %rax; mov %rax, cursor(%rip); pop %rax\n"
        "1:  pop %rcx; ret\n"
        ".popsection\n");

/* An instruction of either form that names `target`. */
static void encode(uint8_t code[FLAG_SIZE], uint32_t start, bool calls, uint64_t target)
{
    uint32_t distance =
        (uint32_t)(target - SD_IMAGE_START - start - (calls ? CALL_SIZE : FLAG_SIZE));
    code[0] = calls ? 0xff : 0xc6;
    code[1] = calls ? 0x15 : 0x05;
    memcpy(code + 2, &distance, sizeof distance);
    code[FLAG_SIZE - 1] = calls ? 0x90 : 0x01;
}

/* A block that begins otherwise, as under a debugger's breakpoint, is left alone. */
static bool patch_blocks(const struct sd_image *image, bool calls)
{
    if (mprotect(sd_run.code, sd_run.code_size, PROT_READ | PROT_WRITE) != 0)
        return false;
    SD_EACH(block, image->blocks) {
        if (!block->flag || block->end - block->start < FLAG_SIZE)
            continue;
        uint8_t forms[2][FLAG_SIZE];
        uint8_t *code = sd_address(SD_IMAGE_START + block->start);
        encode(forms[false], block->start, false, SD_IMAGE_START + block->flag);
        encode(forms[true], block->start, true, SLOT);
        if (memcmp(code, forms[!calls], FLAG_SIZE) == 0)
            memcpy(code, forms[calls], FLAG_SIZE);
    }
    int status = mprotect(sd_run.code, sd_run.code_size, PROT_READ | PROT_EXEC);
    assert(status == 0); /* It has worked when the image was loaded. */
    return status == 0;
}

/* A stack's copy of a traced byte is decided when it is loaded. */
static uint8_t value_of(void *context, sd_atom symbol)
{
    return ((const struct sd_trail *)context)->values[symbol - SD_FIRST_SYMBOL];
}

static void mark_traced(struct sd_trail *trail)
{
    size_t count = trail->traced->count;
    trail->values = SD_NEW(&trail->arena, uint8_t, count);
    trail->is_used = SD_NEW(&trail->arena, bool, count);
    for (size_t i = 0; i < count; i++) {
        uint64_t offset = SD_DEVICE_START + trail->traced->items[i];
        sd_atom symbol = SD_FIRST_SYMBOL + (sd_atom)i;
        trail->values[i] = *sd_address(offset);
        if (!(*sd_shadow(offset) & SD_UNDECIDED)) /* Or else it is unreadable. */
            sd_memory_put(offset, &symbol, 1);
    }
}

bool sd_trail_begin(struct sd_trail *trail, const struct sd_image *image)
{
    assert(!sd_trail);
    sd_function *entry = sd_trail_block_entry;
    memcpy(sd_address(SLOT), (const void *)&entry, sizeof entry);
    if (!patch_blocks(image, true))
        return false;
    mark_traced(trail);
    trail->log.arena = &trail->arena;
    trail->log.annotated = true;
    cursor.next = trail->steps.items = sd_realloc(NULL, STEP_LIMIT * sizeof *cursor.next);
    cursor.room = STEP_LIMIT;
    saved.image = image;
    saved.decider = sd_memory.decider;
    saved.was_watched = sd_watch.is_wanted;
    sd_memory.decider = (struct sd_decider){.decide = value_of, .context = trail};
    sd_watch.is_wanted = true; /* So no memo stands in for a part of the run. */
    sd_trail = trail;
    return true;
}

static uint32_t position(void)
{
    return (uint32_t)(STEP_LIMIT - cursor.room);
}

void sd_trail_end(const struct sd_image *image)
{
    struct sd_trail *trail = sd_trail;
    sd_trail_note_store();
    sd_trail = NULL;
    sd_memory.decider = saved.decider;
    sd_watch.is_wanted = saved.was_watched;
    bool is_restored = patch_blocks(image, false);
    assert(is_restored);
    trail->steps.count = position();
    trail->is_cut_short = cursor.room == 0;
    SD_EACH(step, trail->steps) {
        if (step->level == SD_ENTRY_LEVEL) /* No stack pointer is odd. */
            continue;
        step->address -= (uint32_t)(SD_MEMORY_BASE + SD_IMAGE_START + CALL_SIZE);
        step->level -= (uint32_t)SD_MEMORY_BASE;
    }
}

void sd_trail_free(struct sd_trail *trail)
{
    free(trail->steps.items);
    free(trail->named.items);
    free(trail->entries.items);
    free(trail->loads.items);
    free(trail->sites.items);
    free(trail->positions.items);
    sd_map_free(&trail->site_index);
    sd_log_free(&trail->log);
    sd_arena_free(&trail->arena);
}

/* Ports keep frame pointers, so each function begins by pushing one. */
bool sd_trail_begins_function(uint32_t address)
{
    return *sd_address(SD_IMAGE_START + address + FLAG_SIZE) == PUSH_RBP;
}

void sd_trail_note_call(sd_function *function)
{
    uintptr_t code = (uintptr_t)function;
    uint32_t address =
        sd_run_is_code(code) ? (uint32_t)(code - SD_MEMORY_BASE - SD_IMAGE_START) : 0;
    if (cursor.room == 0)
        return;
    SD_PUSH(sd_trail->entries, (struct sd_trail_entry){.position = position(),
                                                       .address = address,
                                                       .is_probe = !sd_recorder.log});
    *cursor.next++ = (struct sd_trail_step){.address = address, .level = SD_ENTRY_LEVEL};
    cursor.room--;
    saved.logs_probe = !sd_recorder.log && sd_trail->arena.used < LOGGED_LIMIT;
    if (saved.logs_probe)
        sd_record_start(&sd_trail->log);
}

void sd_trail_note_return(void)
{
    if (saved.logs_probe)
        sd_record_stop();
    saved.logs_probe = false;
}

/* From the port's own code on, so that all the loads of a library's checksum have one site. */
static struct sd_call_site own_stack(void)
{
    const struct sd_call_site whole = sd_run_stack();
    for (size_t i = 0; i < SD_STACK_DEPTH && whole.frames[i]; i++) {
        const struct sd_code_block *block = sd_image_block(saved.image, whole.frames[i]);
        if (!block || !block->flag)
            continue;
        struct sd_call_site own = {0};
        memcpy(own.frames, whole.frames + i, (SD_STACK_DEPTH - i) * sizeof *own.frames);
        return own;
    }
    return whole;
}

static uint32_t index_of_site(struct sd_trail *trail)
{
    const struct sd_call_site site = own_stack();
    uint64_t key = XXH3_64bits(&site, sizeof site);
    uint32_t known = sd_map_get(&trail->site_index, key);
    if (known && memcmp(&trail->sites.items[known - 1], &site, sizeof site) == 0)
        return known - 1;
    SD_PUSH(trail->sites, site);
    sd_map_put(&trail->site_index, key, (uint32_t)trail->sites.count);
    return (uint32_t)trail->sites.count - 1;
}

/* False unless the byte is a traced one, or a copy of one. */
static bool find_traced(uint64_t offset, uint32_t *index)
{
    if (!(*sd_shadow(offset) & SD_UNDECIDED) || sd_memory.origins[offset] < SD_FIRST_SYMBOL)
        return false;
    *index = sd_memory.origins[offset] - SD_FIRST_SYMBOL;
    return true;
}

/* A loop over neighbouring bytes is one load, at the position of its last. */
static void note_byte(struct sd_trail *trail, struct sd_trail_load load)
{
    const uint64_t *traced = trail->traced->items;
    struct sd_trail_load *last = trail->loads.count > 0 ? &SD_LAST(trail->loads) : NULL;
    if (last && last->site == load.site && traced[load.first] == traced[last->first] + last->size) {
        last->size++;
        last->position = load.position;
    } else if (trail->loads.count < LOAD_LIMIT) {
        SD_PUSH(trail->loads, load);
    }
}

/* A loop's first access does not name all that it goes over. */
static void name_loads(struct sd_trail *trail, size_t first, uint64_t offset, size_t size)
{
    SD_EACH(named, trail->named) {
        if (named->load == first && first < trail->loads.count && named->size <= size)
            named->name = sd_name_access(sd_address(offset), size, &trail->arena);
    }
}

static void note_loads(uint64_t offset, size_t size, bool is_handed_out)
{
    size_t first = sd_trail->loads.count;
    struct sd_trail_load load = {
        .position = position(), .site = UINT32_MAX, .size = 1, .is_handed_out = is_handed_out};
    for (size_t i = 0; i < size; i++) {
        if (!find_traced(offset + i, &load.first))
            continue;
        sd_trail->is_used[load.first] = true;
        if (cursor.room == 0)
            continue;
        if (load.site == UINT32_MAX)
            load.site = index_of_site(sd_trail);
        note_byte(sd_trail, load);
    }
    name_loads(sd_trail, first, offset, size);
}

void sd_trail_note_load(uint64_t offset, size_t size)
{
    /* The machine itself decides whole frames, as when it leaves a stack. */
    if (size <= WIDEST_LOAD || !sd_is_in_stack(offset))
        note_loads(offset, size, false);
}

void sd_trail_note_copy(uint64_t to, uint64_t from, size_t size)
{
    sd_run_need_stack();
    if (to - SD_EXCHANGE_START < SD_EXCHANGE_END - SD_EXCHANGE_START)
        note_loads(from, size, true);
    for (size_t i = 0; to >= SD_DEVICE_START && i < size; i++) {
        uint32_t index;
        if (find_traced(from + i, &index))
            sd_trail->is_used[index] = true;
    }
}

void sd_trail_note_store(void)
{
    while (sd_trail->positions.count < sd_trail->log.events.count)
        SD_PUSH(sd_trail->positions, position());
}
