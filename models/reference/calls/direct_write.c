/* models/reference/calls/direct_write.c: a write with O_DIRECT. It has a write's effect, and makes
 * a write's promise: the data may lie in the drive's cache, and the size in memory. */
#include "models/reference/calls/row.h"
#include "models/reference/choices.h"

enum {
    ALIGNMENT = 4096,
    IS_PLAIN = SD_OWN_FLAG
};

/* File systems differ on O_DIRECT for an append that is not aligned, and for a directory. */
static void complete(const struct sd_tree *tree, struct sd_call *step)
{
    const struct sd_descriptor *file = sd_tree_descriptor(tree, step->descriptor);
    sd_write_row.complete(tree, step);
    if (file && !(file->flags & SUNDEW_O_WRITE))
        step->flags |= IS_PLAIN;
}

static int64_t apply(const struct sd_edit *edit)
{
    return sd_write_row.apply(edit);
}

static struct sd_port_call request(const struct sundew_port *port, const struct sd_call *step)
{
    bool is_plain = step->flags & IS_PLAIN || step->offset % ALIGNMENT;
    return SD_PORT_CALL(is_plain ? port->write : port->write_direct, SD_PASS(FILE), SD_PASS(DATA),
                        SD_NUMBER(step->length), SD_NUMBER(step->offset));
}

/* clang-format off */
static const char write_direct[] =
    "static ssize_t write_direct(int to, const void *bytes, size_t length, off_t offset)\n"
    "{\n"
    "    int flags = fcntl(to, F_GETFL);\n"
    "    int is_direct = offset % 4096 == 0 && (flags & O_ACCMODE) != O_RDONLY;\n"
    "    if (flags < 0 || (is_direct && fcntl(to, F_SETFL, flags | O_DIRECT) != 0))\n"
    "        return -1;\n"
    "    ssize_t result = pwrite(to, bytes, length, offset);\n"
    "    int error = errno;\n"
    "    fcntl(to, F_SETFL, flags);\n"
    "    errno = error;\n"
    "    return result;\n"
    "}\n";
/* clang-format on */

static void choose_range(struct sd_choices *choices, struct sd_call *call)
{
    sd_choose_range(choices, call);
    sd_call_align(call);
}

static bool simplify(struct sd_call *call)
{
    call->op = SD_WRITE;
    return true;
}

static void approximate(struct sd_call *call)
{
    sd_write_row.approximate(call);
}

const struct sd_op_row sd_direct_write_row = {
    .name = "direct-write",
    .traits = SD_EDITS_DATA | SD_WRITES_BYTES,
    .variant_of = &sd_write_row,
    .usage = "FILE OFFSET LENGTH",
    .arguments = {SD_ARG_FILE, SD_ARG_OFFSET, SD_ARG_LENGTH},
    .alignment = ALIGNMENT,
    .complete = complete,
    .apply = apply,
    .needs = {SD_ENTRY(write_direct), SD_ENTRY(write)},
    .seen_through = {SD_ENTRY(read)},
    .request = request,
    .in_c = "write_direct($file, $data, $length, $offset)",
    .c_helper = write_direct,
    .weight = 8,
    .choose_names = sd_choose_regular_file,
    .choose_numbers = choose_range,
    .approximate = approximate,
    .simplify = simplify,
};
