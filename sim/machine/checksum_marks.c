/* Each direct call of a marked function is pointed at a stub, which lies within a call's reach. A
 * call that is left as it is, because it is indirect or inlined, inspects its bytes as usual. */
#include "sim/machine/checksum_marks.h"

#include "sim/machine/checksums.h"
#include "sim/machine/port_options.h"

#include <Zydis/Zydis.h>
#include <dwarf.h>
#include <elfutils/libdw.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>

enum {
    PAGE = 4096,
    STUBS = SD_EXCHANGE_START - 16 * PAGE, /* A page that no port may touch. */
    STUB_CODE_SIZE = 16,
    UNTYPED_RESULT_SIZE = 2 /* What any checksum is taken to have. */
};

struct stub {
    uint8_t code[STUB_CODE_SIZE];
    uintptr_t entry;
    struct sd_checksum_function function;
};

enum {
    STUB_LIMIT = PAGE / sizeof(struct stub)
};

/* It takes the function in r11, and passes the argument registers on as an array. */
void sd_checksum_entry(void);
__asm__(".pushsection .text\n"
        ".globl sd_checksum_entry\n"
        ".hidden sd_checksum_entry\n"
        "sd_checksum_entry:\n"
        "    push %rbp; mov %rsp, %rbp\n"
        "    push %r9; push %r8; push %rcx; push %rdx; push %rsi; push %rdi\n"
        "    mov %r11, %rdi; mov %rsp, %rsi\n"
        "    call sd_checksum_call@PLT\n"
        "    leave; ret\n"
        ".popsection\n");

static struct stub make_stub(struct sd_checksum_function function)
{
    enum {
        LEA_END = 7,
        JUMP_END = LEA_END + 6
    };
    /* lea function(%rip), %r11; jmp *entry(%rip) */
    return (struct stub){.code = {0x4c, 0x8d, 0x1d, offsetof(struct stub, function) - LEA_END, 0, 0,
                                  0, 0xff, 0x25, offsetof(struct stub, entry) - JUMP_END},
                         .entry = (uintptr_t)sd_checksum_entry,
                         .function = function};
}

/* ---- Types ---- */

static bool find_type_of(Dwarf_Die *die, Dwarf_Die *type)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(die, DW_AT_type, &attribute), type) != NULL;
}

/* 0 if it has no type. */
static Dwarf_Word size_of(Dwarf_Die *die)
{
    Dwarf_Die type;
    Dwarf_Word size = 0;
    if (find_type_of(die, &type))
        dwarf_aggregate_size(&type, &size);
    return size;
}

static uint32_t output_size_of(Dwarf_Die *parameter)
{
    Dwarf_Die pointer;
    Dwarf_Die target;
    if (!find_type_of(parameter, &pointer) || dwarf_peel_type(&pointer, &pointer) != 0 ||
        dwarf_tag(&pointer) != DW_TAG_pointer_type || !find_type_of(&pointer, &target) ||
        dwarf_tag(&target) == DW_TAG_const_type)
        return 0;
    return (uint32_t)SD_MIN(size_of(&pointer), (Dwarf_Word)PAGE);
}

/* False unless the arguments and the result all fit a register each. */
static bool read_type(Dwarf_Die *subprogram, struct sd_checksum_function *function)
{
    if (!dwarf_hasattr_integrate(subprogram, DW_AT_decl_line))
        return true;
    Dwarf_Word widest = size_of(subprogram);
    function->result_size = (unsigned)widest;
    Dwarf_Die die;
    for (int ended = dwarf_child(subprogram, &die); !ended; ended = dwarf_siblingof(&die, &die)) {
        if (dwarf_tag(&die) == DW_TAG_unspecified_parameters)
            return false;
        if (dwarf_tag(&die) != DW_TAG_formal_parameter)
            continue;
        if (function->argument_count == SD_REGISTER_ARGUMENTS)
            return false;
        function->output_sizes[function->argument_count++] = output_size_of(&die);
        widest = SD_MAX(widest, size_of(&die));
    }
    return widest <= sizeof(uint64_t);
}

/* As read_type. Code that was built with line tables alone has no types to object to. */
static bool find_type(Dwarf *dwarf, uint32_t address, struct sd_checksum_function *function)
{
    Dwarf_Die unit;
    Dwarf_Die die;
    for (Dwarf_CU *next = NULL;
         dwarf && dwarf_get_units(dwarf, next, &next, NULL, NULL, &unit, NULL) == 0;) {
        if (dwarf_haspc(&unit, address) <= 0)
            continue;
        for (int ended = dwarf_child(&unit, &die); !ended; ended = dwarf_siblingof(&die, &die)) {
            if (dwarf_tag(&die) == DW_TAG_subprogram && dwarf_haspc(&die, address) > 0)
                return read_type(&die, function);
        }
    }
    return true;
}

/* ---- Calls ---- */

/* Whether a call or a jump ends there, by decoding from the start of its block. */
static bool ends_a_call(const struct sd_image *image, const uint8_t *end)
{
    const struct sd_code_block *block =
        sd_image_block(image, (uint32_t)(sd_offset(end) - SD_IMAGE_START - 1));
    if (!block)
        return false;
    ZydisDecoder decoder;
    ZydisDecodedInstruction decoded = {0};
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    for (const uint8_t *at = sd_address(SD_IMAGE_START + block->start); at < end;
         at += decoded.length) {
        if (!ZYAN_SUCCESS(
                ZydisDecoderDecodeInstruction(&decoder, NULL, at, (ZyanUSize)(end - at), &decoded)))
            return false;
    }
    return (decoded.mnemonic == ZYDIS_MNEMONIC_CALL || decoded.mnemonic == ZYDIS_MNEMONIC_JMP) &&
           decoded.raw.imm[0].is_relative && decoded.raw.imm[0].size == 32;
}

/* Returns how many there are. */
static size_t redirect_calls(const struct sd_image *image, const struct stub *stub)
{
    size_t count = 0;
    int32_t distance;
    uint8_t *code = sd_run.code;
    for (uint8_t *end = code + sizeof distance; end <= code + sd_run.code_size; end++) {
        memcpy(&distance, end - sizeof distance, sizeof distance);
        if ((uintptr_t)end + (uintptr_t)distance != stub->function.entry ||
            !ends_a_call(image, end))
            continue;
        distance = (int32_t)((uintptr_t)stub - (uintptr_t)end);
        memcpy(end - sizeof distance, &distance, sizeof distance);
        count++;
    }
    return count;
}

/* ---- Marking ---- */

struct marker {
    struct sd_port *port;
    Dwarf *dwarf;
    size_t stub_count;
};

/* Several files may each have a static function of that name. */
static enum sd_status mark(struct marker *marker, const char *name, struct sd_error *err)
{
    struct sd_port *port = marker->port;
    const char *shown = sd_printable(&port->arena, name);
    size_t calls = strcmp(name, "sundew_crc32c") == 0; /* It is one anyway. */
    size_t cursor = 0;
    for (uint32_t address; (address = sd_image_next_function(&port->image, name, &cursor));) {
        struct sd_checksum_function function = {
            .entry = (uintptr_t)sd_address(SD_IMAGE_START + (uint64_t)address),
            .result_size = UNTYPED_RESULT_SIZE};
        if (!find_type(marker->dwarf, address, &function))
            return sd_fail(
                err, SD_EINPUT,
                "the checksum '%.80s' may have at most six arguments, and neither they nor its result may exceed 8 bytes",
                shown);
        if (marker->stub_count == STUB_LIMIT)
            return sd_fail(err, SD_ELIMIT, "at most %d functions can be checksums", STUB_LIMIT);
        struct stub *stub = (struct stub *)sd_address(STUBS) + marker->stub_count++;
        *stub = make_stub(function);
        calls += redirect_calls(&port->image, stub);
    }
    if (calls == 0)
        return sd_fail(
            err, SD_EINPUT,
            "the port has no direct call of a checksum '%.80s'; if the compiler inlines it, declare it noinline",
            shown);
    return SD_OK;
}

static enum sd_status protect(int rights, struct sd_error *err)
{
    if (mprotect(sd_run.code, sd_run.code_size, rights) != 0 ||
        mprotect(sd_address(STUBS), PAGE, rights) != 0)
        return sd_fail(err, SD_ESYSTEM, "the system does not let Sundew change the port's code");
    return SD_OK;
}

static enum sd_status mark_all(struct marker *marker, const struct sd_words *names,
                               struct sd_error *err)
{
    SD_TRY(protect(PROT_READ | PROT_WRITE, err));
    SD_EACH(name, *names)
        SD_TRY(mark(marker, *name, err));
    return protect(PROT_READ | PROT_EXEC, err);
}

enum sd_status sd_port_mark_checksums(struct sd_port *port, const char *list, struct sd_error *err)
{
    struct sd_words names = {0};
    sd_image_objects(&port->image, "sundew_checksum_is_", &names);
    sd_port_split(&port->arena, list, ", ", &names);
    sd_words_sort(&names);
    struct marker marker = {.port = port,
                            .dwarf = dwarf_begin_elf(port->image.elf, DWARF_C_READ, NULL)};
    enum sd_status status = mark_all(&marker, &names, err);
    dwarf_end(marker.dwarf);
    free(names.items);
    return status;
}

bool sd_port_asks_for_checksum_choices(const struct sd_port *port)
{
    size_t size;
    return sd_image_object(&port->image, "sundew_checksum_choices", &size) != NULL;
}
