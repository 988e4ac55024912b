/* models/reference/calls/write.c: write and read. */
#include "models/reference/calls/row.h"
#include "models/reference/choices.h"
#include "models/reference/edit.h"

static void complete_write(const struct sd_tree *tree, struct sd_call *step)
{
    const struct sd_descriptor *file = sd_tree_descriptor(tree, step->descriptor);
    if (file && file->flags & SUNDEW_O_APPEND)
        step->offset = tree->nodes[file->node].content.size;
}

static int64_t apply_write(const struct sd_edit *edit)
{
    const struct sd_call *step = edit->step;
    uint64_t size_max = edit->tree->limits.size_max;
    if (!(edit->file->flags & SUNDEW_O_WRITE))
        return -EBADF;
    if (step->length == 0)
        return 0;
    if (step->offset >= size_max)
        return -EFBIG;
    size_t size = (size_t)SD_MIN(step->length, size_max - step->offset);
    uint8_t *data = sd_alloc(size);
    sd_call_data(step, step->offset, data, size);
    edit->node->content =
        sd_content_write(edit->arena, edit->node->content, step->offset, data, size);
    free(data);
    sd_edit_touch(edit, edit->file->node);
    return (int64_t)size;
}

static struct sd_port_call request_write(const struct sundew_port *port, const struct sd_call *step)
{
    return SD_PORT_CALL(step->flags & SD_REMAPS && port->remap ? port->remap : port->write,
                        SD_PASS(FILE), SD_PASS(DATA), SD_NUMBER(step->length),
                        SD_NUMBER(step->offset));
}

static void approximate_write(struct sd_call *call)
{
    call->op = call->length > 0 ? SD_FALLOCATE : SD_FSYNC;
}

const struct sd_op_row sd_write_row = {
    .name = "write",
    .traits = SD_EDITS_DATA | SD_WRITES_BYTES,
    .usage = "FILE OFFSET LENGTH",
    .arguments = {SD_ARG_FILE, SD_ARG_OFFSET, SD_ARG_LENGTH},
    .flags = {{"remap", SD_REMAPS, NULL}},
    .complete = complete_write,
    .apply = apply_write,
    .needs = {SD_ENTRY(write)},
    .seen_through = {SD_ENTRY(read)},
    .request = request_write,
    .in_c = "pwrite($file, $data, $length, $offset)",
    .weight = 24,
    .choose_names = sd_choose_regular_file,
    .choose_numbers = sd_choose_range,
    .approximate = approximate_write,
};

static int64_t apply_read(const struct sd_edit *edit)
{
    const struct sd_call *step = edit->step;
    uint64_t size = edit->node->content.size;
    if (sd_is_directory(edit->tree, edit->file->node))
        return -EISDIR;
    return (int64_t)(SD_MIN(step->offset + step->length, size) - SD_MIN(step->offset, size));
}

static struct sd_port_call request_read(const struct sundew_port *port, const struct sd_call *step)
{
    return SD_PORT_CALL(port->read, SD_PASS(FILE), SD_PASS(BUFFER), SD_NUMBER(step->length),
                        SD_NUMBER(step->offset));
}

static void approximate_read(struct sd_call *call)
{
    call->op = SD_FSYNC;
}

const struct sd_op_row sd_read_row = {
    .name = "read",
    .traits = SD_READS_BYTES,
    .usage = "FILE OFFSET LENGTH",
    .arguments = {SD_ARG_FILE, SD_ARG_OFFSET, SD_ARG_LENGTH},
    .apply = apply_read,
    .needs = {SD_ENTRY(read)},
    .request = request_read,
    .in_c = "pread($file, buffer, $length, $offset)",
    .weight = 1,
    .choose_names = sd_choose_regular_file,
    .choose_numbers = sd_choose_range,
    .approximate = approximate_read,
};
