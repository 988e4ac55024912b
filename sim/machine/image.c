#include "sim/machine/image.h"

#include "base/file.h"
#include "sim/machine/imports.h"
#include "sim/machine/ready.h"
#include "sim/machine/watch.h"
#include "sim/threads/processor.h"

#include <fnmatch.h>
#include <gelf.h>
#include <string.h>
#include <sys/mman.h>
#include <xxhash.h>

enum {
    PAGE = 4096,
    IMAGE_LIMIT = SD_IMAGE_END - SD_IMAGE_START
};

static uint8_t *at(uint64_t address)
{
    return sd_address(SD_IMAGE_START + address);
}

static bool fits(uint64_t start, uint64_t size, uint64_t limit)
{
    return start <= limit && size <= limit - start;
}

static enum sd_status damaged(struct sd_error *err)
{
    return sd_fail(err, SD_EINPUT, "the file is damaged; build it again with sundew cc");
}

static enum sd_status load_segment(struct sd_image *image, const GElf_Phdr *segment,
                                   struct sd_error *err)
{
    if (segment->p_type == PT_TLS)
        return sd_fail(err, SD_EINPUT, "its thread-local variables were not compiled by sundew cc");
    if (segment->p_type != PT_LOAD)
        return SD_OK;
    if (!fits(segment->p_vaddr, segment->p_memsz, IMAGE_LIMIT))
        return sd_fail(err, SD_ELIMIT, "code and globals are limited to %d MiB",
                       IMAGE_LIMIT / SD_MIB);
    if (!fits(segment->p_offset, segment->p_filesz, image->file.count) ||
        segment->p_filesz > segment->p_memsz)
        return damaged(err);
    memcpy(at(segment->p_vaddr), image->file.items + segment->p_offset, segment->p_filesz);
    memset(sd_shadow(SD_IMAGE_START + segment->p_vaddr),
           segment->p_flags & PF_W ? SD_READABLE | SD_WRITABLE : SD_READABLE, segment->p_memsz);
    image->size = SD_MAX(image->size, segment->p_vaddr + segment->p_memsz);
    if (segment->p_flags & PF_X) {
        sd_run.code = at(segment->p_vaddr - segment->p_vaddr % PAGE);
        sd_run.code_size = segment->p_vaddr % PAGE + segment->p_memsz;
    }
    return SD_OK;
}

static Elf_Scn *find_section(const struct sd_image *image, const char *name, GElf_Shdr *header)
{
    size_t names;
    if (elf_getshdrstrndx(image->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        const char *found =
            gelf_getshdr(section, header) ? elf_strptr(image->elf, names, header->sh_name) : NULL;
        if (found && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

/* The name of symbol `index` of a table, or NULL past its end. */
static const char *read_symbol(const struct sd_image *image, const char *table, size_t index,
                               GElf_Sym *symbol)
{
    GElf_Shdr header;
    Elf_Scn *section = find_section(image, table, &header);
    if (!section || !gelf_getsym(elf_getdata(section, NULL), (int)index, symbol))
        return NULL;
    return elf_strptr(image->elf, header.sh_link, symbol->st_name);
}

static enum sd_status relocate(struct sd_image *image, const GElf_Rela *relocation,
                               struct sd_error *err)
{
    uint64_t type = GELF_R_TYPE(relocation->r_info);
    GElf_Sym symbol;
    const char *name = read_symbol(image, ".dynsym", GELF_R_SYM(relocation->r_info), &symbol);
    if (type == R_X86_64_NONE)
        return SD_OK;
    if (!name || !fits(relocation->r_offset, sizeof(uint64_t), image->size))
        return damaged(err);
    uintptr_t value = (uintptr_t)at(symbol.st_value);
    if (type != R_X86_64_RELATIVE && type != R_X86_64_64 && type != R_X86_64_GLOB_DAT &&
        type != R_X86_64_JUMP_SLOT)
        return sd_fail(err, SD_EINPUT, "indirect functions and text relocations are not supported");
    if (type != R_X86_64_RELATIVE && symbol.st_shndx == SHN_UNDEF) {
        value = sd_import_find(name, sd_watch.is_wanted);
        if (value != sd_import_find(name, true) && image->watched_count < SD_WATCHED_HOOKS)
            image->watched[image->watched_count++] = (struct sd_binding){
                .slot = (uint32_t)relocation->r_offset, .function = sd_import_find(name, true)};
        if (strcmp(name, "__sd_miss") == 0)
            SD_TRY(sd_ready_open(err));
        image->spawns = image->spawns || strcmp(name, "sundew_spawn") == 0;
        sd_port_has_processor |= strcmp(name, "sundew_use_processor") == 0;
        if (!value && GELF_ST_BIND(symbol.st_info) != STB_WEAK)
            return sd_fail(err, SD_EINPUT, "it uses '%.80s', which Sundew does not simulate", name);
    }
    value += (uintptr_t)relocation->r_addend;
    memcpy(at(relocation->r_offset), &value, sizeof value);
    return SD_OK;
}

static enum sd_status relocate_all(struct sd_image *image, const char *table, struct sd_error *err)
{
    GElf_Shdr header;
    Elf_Scn *section = find_section(image, table, &header);
    GElf_Rela relocation;
    for (int i = 0; section && gelf_getrela(elf_getdata(section, NULL), i, &relocation); i++)
        SD_TRY(relocate(image, &relocation, err));
    return SD_OK;
}

static int compare_blocks(const void *a, const void *b)
{
    const struct sd_code_block *left = a;
    const struct sd_code_block *right = b;
    return (left->start > right->start) - (left->start < right->start);
}

/* Each entry holds three distances from itself: to the block's start, its end and its flag. */
static enum sd_status read_blocks(struct sd_image *image, const GElf_Shdr *table,
                                  struct sd_error *err)
{
    if (!fits(table->sh_addr, table->sh_size, image->size))
        return damaged(err);
    uint32_t distances[3];
    for (uint64_t done = 0; done + sizeof distances <= table->sh_size; done += sizeof distances) {
        uint32_t entry = (uint32_t)(table->sh_addr + done);
        memcpy(distances, at(entry), sizeof distances);
        struct sd_code_block block = {entry + distances[0], entry + distances[1],
                                      distances[2] ? entry + distances[2] : 0};
        if (block.flag >= image->size)
            return damaged(err);
        if (block.start < block.end)
            SD_PUSH(image->blocks, block);
    }
    if (image->blocks.count > 0)
        qsort(image->blocks.items, image->blocks.count, sizeof(struct sd_code_block),
              compare_blocks);
    return SD_OK;
}

const struct sd_code_block *sd_image_block(const struct sd_image *image, uint32_t address)
{
    size_t low = 0;
    size_t high = image->blocks.count;
    while (low < high) {
        const struct sd_code_block *block = &image->blocks.items[(low + high) / 2];
        if (address < block->start)
            high = (low + high) / 2;
        else if (address >= block->end)
            low = (low + high) / 2 + 1;
        else
            return block;
    }
    return NULL;
}

/* Code from another compiler would touch memory unseen. */
static enum sd_status refuse_foreign_code(const struct sd_image *image, struct sd_error *err)
{
    GElf_Sym symbol;
    const char *name;
    for (size_t i = 0; (name = read_symbol(image, ".symtab", i, &symbol)); i++) {
        int type = GELF_ST_TYPE(symbol.st_info);
        bool is_code = (uintptr_t)at(symbol.st_value) - (uintptr_t)sd_run.code < sd_run.code_size;
        if (is_code && (type == STT_FUNC || type == STT_NOTYPE) && symbol.st_shndx != SHN_UNDEF &&
            !sd_image_block(image, (uint32_t)symbol.st_value))
            return sd_fail(err, SD_EINPUT,
                           "'%.80s' was not compiled by sundew cc, so its accesses would go unseen",
                           name);
    }
    return SD_OK;
}

static enum sd_status load(struct sd_image *image, struct sd_error *err)
{
    elf_version(EV_CURRENT);
    image->elf = elf_memory(image->file.items, image->file.count);
    GElf_Ehdr file;
    GElf_Shdr blocks;
    GElf_Shdr header;
    if (!image->elf || !gelf_getehdr(image->elf, &file) || file.e_type != ET_DYN ||
        file.e_machine != EM_X86_64 || !find_section(image, "sundew_blocks", &blocks))
        return sd_fail(err, SD_EINPUT, "not a port; build one with: sundew cc FILE.c -o NAME.so");
    if (!find_section(image, ".symtab", &header))
        return sd_fail(err, SD_EINPUT, "its symbols were stripped; Sundew needs them");
    GElf_Phdr segment;
    for (int i = 0; i < file.e_phnum && gelf_getphdr(image->elf, i, &segment); i++)
        SD_TRY(load_segment(image, &segment, err));
    SD_TRY(read_blocks(image, &blocks, err));
    SD_TRY(refuse_foreign_code(image, err));
    SD_TRY(relocate_all(image, ".rela.dyn", err));
    SD_TRY(relocate_all(image, ".rela.plt", err));
    if (find_section(image, ".init_array", &header)) {
        if (!fits(header.sh_addr, header.sh_size, image->size))
            return damaged(err);
        image->constructors = (sd_function *const *)at(header.sh_addr);
        image->constructor_count = header.sh_size / sizeof *image->constructors;
    }
    if (mprotect(sd_run.code, sd_run.code_size, PROT_READ | PROT_EXEC) != 0)
        return sd_fail(err, SD_ESYSTEM, "the system does not let Sundew make its code executable");
    return SD_OK;
}

enum sd_status sd_image_load(struct sd_image *image, const char *path, struct sd_error *err)
{
    sd_port_has_processor = false;
    if (!image->file.items)
        SD_TRY(sd_read_file(path, &image->file, err));
    enum sd_status status = load(image, err);
    if (status != SD_OK)
        sd_error_locate(err, path, 0);
    return status;
}

void sd_image_watch(const struct sd_image *image)
{
    for (const struct sd_binding *binding = image->watched;
         binding < image->watched + image->watched_count; binding++) {
        sd_memory_save(SD_IMAGE_START + binding->slot, sizeof binding->function);
        memcpy(at(binding->slot), &binding->function, sizeof binding->function);
    }
}

static void mark_code(uint8_t *bitmap, uint64_t start, uint64_t end, bool is_passed_over)
{
    uint64_t first = sd_offset(sd_run.code) - SD_IMAGE_START;
    for (uint64_t byte = start - first; byte < SD_MIN(end - first, sd_run.code_size); byte++) {
        uint8_t *bits = &bitmap[byte / 8];
        *bits = (uint8_t)((*bits & ~(1U << byte % 8)) | (unsigned)is_passed_over << byte % 8);
    }
}

void sd_image_pass_over(struct sd_image *image, bool skips_library, const struct sd_words *patterns)
{
    if (!skips_library && patterns->count == 0)
        return;
    size_t size = sd_run.code_size / 8 + 1; /* Of each of two bitmaps: libraries, and patterns. */
    sd_run.passed_over = image->passed_over = sd_alloc(2 * size);
    memset(image->passed_over, skips_library ? UINT8_MAX : 0, size);
    SD_EACH(block, image->blocks) {
        if (block->flag)
            mark_code(image->passed_over, block->start, block->end, false);
    }
    GElf_Sym symbol;
    const char *name;
    for (size_t i = 0; patterns->count > 0 && (name = read_symbol(image, ".symtab", i, &symbol));
         i++) {
        SD_EACH(pattern, *patterns) {
            if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && fnmatch(*pattern, name, 0) == 0)
                mark_code(image->passed_over + size, symbol.st_value,
                          symbol.st_value + symbol.st_size, true);
        }
    }
}

void sd_image_close(struct sd_image *image)
{
    elf_end(image->elf);
    free(image->file.items);
    free(image->blocks.items);
    free(image->passed_over);
    *image = (struct sd_image){0};
}

void sd_image_objects(const struct sd_image *image, const char *prefix, struct sd_words *names)
{
    GElf_Sym symbol;
    const char *found;
    for (size_t i = 0; (found = read_symbol(image, ".symtab", i, &symbol)); i++) {
        if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && sd_starts_with(found, prefix))
            SD_PUSH(*names, found + strlen(prefix));
    }
}

const void *sd_image_object(const struct sd_image *image, const char *name, size_t *size)
{
    GElf_Sym symbol;
    const char *found;
    for (size_t i = 0; (found = read_symbol(image, ".symtab", i, &symbol)); i++) {
        if (GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && strcmp(found, name) == 0 &&
            fits(symbol.st_value, symbol.st_size, image->size)) {
            *size = symbol.st_size;
            return at(symbol.st_value);
        }
    }
    return NULL;
}

uint32_t sd_image_next_function(const struct sd_image *image, const char *name, size_t *cursor)
{
    GElf_Sym symbol;
    for (const char *found; (found = read_symbol(image, ".symtab", (*cursor)++, &symbol));) {
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF &&
            strcmp(found, name) == 0)
            return (uint32_t)symbol.st_value;
    }
    return 0;
}

const char *sd_image_function(const struct sd_image *image, uint32_t address)
{
    GElf_Shdr header;
    Elf_Scn *section = find_section(image, ".symtab", &header);
    Elf_Data *symbols = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; symbols && gelf_getsym(symbols, i, &symbol); i++) {
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && address - symbol.st_value < symbol.st_size)
            return elf_strptr(image->elf, header.sh_link, symbol.st_name);
    }
    return NULL;
}

uint64_t sd_image_hash(const struct sd_image *image, uint64_t seed)
{
    uint64_t hash = seed;
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_flags & SHF_ALLOC &&
            header.sh_type != SHT_NOTE && header.sh_type != SHT_NOBITS &&
            fits(header.sh_offset, header.sh_size, image->file.count))
            hash = XXH3_64bits_withSeed(image->file.items + header.sh_offset, header.sh_size, hash);
    }
    return hash;
}

bool sd_image_holds(const void *address, size_t size, unsigned access)
{
    if (!fits(sd_offset(address) - SD_IMAGE_START, size, IMAGE_LIMIT))
        return false;
    for (size_t i = 0; i < size; i++) {
        if (!(*sd_shadow(sd_offset(address) + i) & access))
            return false;
    }
    return true;
}

bool sd_image_holds_string(const char *text)
{
    for (; sd_image_holds(text, 1, SD_READABLE); text++) {
        if (*text == '\0')
            return true;
    }
    return false;
}
