/* models/reference/calls/mapping.c: stores through a shared mapping, and msync.
 *
 * A descriptor's mapping begins with the first of these calls, and lasts until it is closed. So the
 * reference needs no state for it: the stores are a write that never extends the file, and msync is
 * an fdatasync of its range. */
#include "models/reference/calls/row.h"
#include "models/reference/choices.h"

/* Nothing can be mapped, so the port gets the call that has the same result without a mapping. */
enum {
    IS_PLAIN = SD_OWN_FLAG
};

/* A store beyond the end would be a signal, or be dropped. */
static void keep_within_file(const struct sd_tree *tree, struct sd_call *step)
{
    const struct sd_descriptor *file = sd_tree_descriptor(tree, step->descriptor);
    if (!file)
        return;
    uint64_t size = tree->nodes[file->node].content.size;
    step->length = SD_MIN(step->length, size - SD_MIN(step->offset, size));
    if (step->length == 0 || !(file->flags & SUNDEW_O_WRITE))
        step->flags |= IS_PLAIN;
}

static void complete_sync(const struct sd_tree *tree, struct sd_call *step)
{
    keep_within_file(tree, step);
    step->flags |= SD_RANGED;
}

static int64_t apply_write(const struct sd_edit *edit)
{
    return sd_write_row.apply(edit);
}

static struct sd_port_call request_write(const struct sundew_port *port, const struct sd_call *step)
{
    return SD_PORT_CALL(step->flags & IS_PLAIN ? port->write : port->write_mapped, SD_PASS(FILE),
                        SD_PASS(DATA), SD_NUMBER(step->length), SD_NUMBER(step->offset));
}

static struct sd_port_call request_sync(const struct sundew_port *port, const struct sd_call *step)
{
    if (step->flags & IS_PLAIN)
        return SD_PORT_CALL(port->fsync, SD_PASS(FILE), SD_NUMBER(true));
    return SD_PORT_CALL(port->sync_mapped, SD_PASS(FILE), SD_NUMBER(step->offset),
                        SD_NUMBER(step->length));
}

/* Most ranges would otherwise lie beyond the end. */
static void choose_range(struct sd_choices *choices, struct sd_call *call)
{
    sd_choose_range(choices, call);
    uint64_t size = choices->tree->nodes[sd_node_of_call(choices->tree, call)].content.size;
    if (size > 0)
        call->offset %= size;
}

static void approximate(struct sd_call *call)
{
    call->op = SD_FSYNC;
}

/* The shrinker keeps this only if the failure stays. */
static bool simplify_write(struct sd_call *call)
{
    call->op = SD_WRITE;
    return true;
}

static bool simplify_sync(struct sd_call *call)
{
    call->op = SD_FDATASYNC;
    call->flags = SD_RANGED;
    return true;
}

/* clang-format off */
static const char through_mapping[] =
    "#include <sys/mman.h>\n"
    "\n"
    "static struct mapping {\n"
    "    char *bytes;\n"
    "    size_t size;\n"
    "} mappings[1024];\n"
    "\n"
    "static int unmap(int first, unsigned last)\n"
    "{\n"
    "    for (unsigned file = (unsigned)first; file <= last && file < 1024; file++) {\n"
    "        if (mappings[file].size > 0)\n"
    "            munmap(mappings[file].bytes, mappings[file].size);\n"
    "        mappings[file].size = 0;\n"
    "    }\n"
    "    return first;\n"
    "}\n"
    "\n"
    "/* A mapping ends with its descriptor. */\n"
    "#define close(file) close(unmap(file, (unsigned)(file)))\n"
    "#define close_range(first, last, flags) close_range((unsigned)unmap(first, last), last, flags)\n"
    "\n"
    "/* Stores the bytes, as far as the file reaches. Without any, it is msync. */\n"
    "static ssize_t through_mapping(int file, const void *bytes, size_t length, off_t offset)\n"
    "{\n"
    "    struct stat status;\n"
    "    if (file >= 1024 || fstat(file, &status) != 0)\n"
    "        return -1;\n"
    "    if (offset >= status.st_size || !length || (fcntl(file, F_GETFL) & O_ACCMODE) == O_RDONLY)\n"
    "        return bytes ? write(file, bytes, 0) : fdatasync(file);\n"
    "    if (length > (size_t)(status.st_size - offset))\n"
    "        length = (size_t)(status.st_size - offset);\n"
    "    struct mapping *mapping = &mappings[file];\n"
    "    if (mapping->size < (size_t)offset + length) {\n"
    "        size_t size = (((size_t)offset + length) | 0xfffff) + 1;\n"
    "        unmap(file, (unsigned)file);\n"
    "        mapping->bytes = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);\n"
    "        if (mapping->bytes == MAP_FAILED)\n"
    "            return -1;\n"
    "        mapping->size = size;\n"
    "    }\n"
    "    size_t head = (size_t)offset % 4096;\n"
    "    if (!bytes)\n"
    "        return msync(mapping->bytes + offset - head, head + length, MS_SYNC);\n"
    "    memcpy(mapping->bytes + offset, bytes, length);\n"
    "    return (ssize_t)length;\n"
    "}\n";
/* clang-format on */

const struct sd_op_row sd_mmap_write_row = {
    .name = "mmap-write",
    .traits = SD_EDITS_DATA | SD_WRITES_BYTES,
    .variant_of = &sd_write_row,
    .usage = "FILE OFFSET LENGTH",
    .arguments = {SD_ARG_FILE, SD_ARG_OFFSET, SD_ARG_LENGTH},
    .complete = keep_within_file,
    .apply = apply_write,
    .needs = {SD_ENTRY(write_mapped), SD_ENTRY(write)},
    .seen_through = {SD_ENTRY(read)},
    .request = request_write,
    .in_c = "through_mapping($file, $data, $length, $offset)",
    .c_helper = through_mapping,
    .weight = 12,
    .choose_names = sd_choose_regular_file,
    .choose_numbers = choose_range,
    .approximate = approximate,
    .simplify = simplify_write,
};

const struct sd_op_row sd_msync_row = {
    .name = "msync",
    .traits = SD_SYNCS_FILE,
    .usage = "FILE OFFSET LENGTH",
    .arguments = {SD_ARG_FILE, SD_ARG_OFFSET, SD_ARG_LENGTH},
    .complete = complete_sync,
    .needs = {SD_ENTRY(sync_mapped), SD_ENTRY(fsync)},
    .request = request_sync,
    .in_c = "through_mapping($file, NULL, $length, $offset)",
    .c_helper = through_mapping,
    .weight = 2,
    .choose_names = sd_choose_regular_file,
    .choose_numbers = choose_range,
    .simplify = simplify_sync,
};
