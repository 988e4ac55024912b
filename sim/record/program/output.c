#include "sim/record/program/output.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum {
    PIPE_SIZE = 1 << 20 /* The most that Linux grants by default. Less is only slower. */
};

enum sd_status sd_printing_open(struct sd_printing *output, int relay, struct sd_error *err)
{
    if (pipe2(output->ends, O_CLOEXEC) != 0)
        return sd_fail(err, SD_ESYSTEM, "cannot make a pipe: %s", strerror(errno));
    output->is_open = true;
    output->relay = relay;
    fcntl(output->ends[0], F_SETFL, O_NONBLOCK);
    fcntl(output->ends[0], F_SETPIPE_SZ, PIPE_SIZE);
    fstat(output->ends[0], &output->status);
    return SD_OK;
}

bool sd_printing_is(const struct sd_printing *output, const struct stat *status)
{
    return output->is_open && status->st_ino == output->status.st_ino &&
           status->st_dev == output->status.st_dev;
}

/* The recording goes on if nobody listens. */
static void pass_on(const struct sd_printing *output, const char *bytes, size_t size)
{
    for (ssize_t done; size > 0 && (done = write(output->relay, bytes, size)) > 0; bytes += done)
        size -= (size_t)done;
}

void sd_printing_catch_up(struct sd_printing *output, struct sd_program *program)
{
    char bytes[16 * SD_PAGE];
    size_t known = output->text.count;
    /* A program that prints without a pause must not keep the tracer here. */
    for (size_t total = 0; output->is_open && total < PIPE_SIZE;) {
        ssize_t length = read(output->ends[0], bytes, sizeof bytes);
        if (length <= 0)
            break;
        size_t kept = SD_MIN((size_t)length, SD_PRINTED_LIMIT - output->text.count);
        program->is_output_cut |= kept < (size_t)length;
        sd_text_bytes(&output->text, bytes, kept);
        pass_on(output, bytes, (size_t)length);
        total += (size_t)length;
    }
    if (output->text.count > known)
        SD_PUSH(program->prints, (struct sd_print){.call_count = program->calls.count,
                                                   .size = output->text.count,
                                                   .site = output->site});
}

void sd_printing_close(struct sd_printing *output, struct sd_program *program,
                       struct sd_arena *arena)
{
    if (!output->is_open)
        return;
    sd_printing_catch_up(output, program);
    close(output->ends[0]);
    close(output->ends[1]);
    struct sd_print *prints = program->prints.items;
    program->prints.items = SD_KEEP(arena, program->prints);
    program->output = SD_KEEP(arena, output->text);
    free(prints);
    free(output->text.items);
    *output = (struct sd_printing){0};
}
