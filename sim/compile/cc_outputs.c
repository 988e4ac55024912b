#include "sim/compile/cc_outputs.h"

#include "base/file.h"

#include <elf.h>
#include <string.h>
#include <sys/stat.h>

static bool is_regular(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

static bool is_text(const char *path)
{
    struct sd_head head;
    return sd_read_head(path, &head) && memcmp(head.bytes, ELFMAG, SELFMAG) != 0;
}

static enum sd_status check(const char *input, const struct sd_words *outputs, struct sd_error *err)
{
    SD_EACH(output, *outputs) {
        if (sd_is_same_file(input, *output) && is_regular(input))
            return sd_fail(err, SD_EINPUT, "the output %s would replace the input %s", *output,
                           input);
    }
    return SD_OK;
}

static enum sd_status check_library(const struct sd_cc_request *request, const char *name,
                                    const struct sd_words *outputs, struct sd_arena *arena,
                                    struct sd_error *err)
{
    SD_EACH(input, request->inputs) {
        if (!sd_starts_with(input->word, "-L"))
            continue;
        const char *folder = input->word + strlen("-L");
        if (name[0] == ':')
            SD_TRY(check(sd_arena_format(arena, "%s/%s", folder, name + 1), outputs, err));
        SD_TRY(check(sd_arena_format(arena, "%s/lib%s.a", folder, name), outputs, err));
        if (request->code == SD_PROGRAM_CODE)
            SD_TRY(check(sd_arena_format(arena, "%s/lib%s.so", folder, name), outputs, err));
    }
    return SD_OK;
}

/* Such as a linker script. A flag may well name the binary itself, as -soname does. */
static enum sd_status check_flag(const char *flag, const struct sd_words *outputs,
                                 struct sd_arena *arena, struct sd_error *err)
{
    for (const char *part = flag; *part && !sd_starts_with(flag, "-D");) {
        size_t length = strcspn(part, ",=");
        const char *path = sd_arena_substring(arena, part, length);
        path += sd_starts_with(path, "-T") ? strlen("-T") : 0;
        if (is_text(path))
            SD_TRY(check(path, outputs, err));
        part += length + (part[length] != '\0');
    }
    return SD_OK;
}

enum sd_status sd_cc_check_arguments(const struct sd_cc_request *request,
                                     const struct sd_words *outputs, struct sd_arena *arena,
                                     struct sd_error *err)
{
    SD_EACH(input, request->inputs) {
        if (sd_starts_with(input->word, "-l"))
            SD_TRY(check_library(request, input->word + strlen("-l"), outputs, arena, err));
        else if (sd_starts_with(input->word, "-Wl,"))
            SD_TRY(check_flag(input->word, outputs, arena, err));
        else
            SD_TRY(check(strcmp(input->word, "-") ? input->word : "/dev/stdin", outputs, err));
    }
    SD_EACH(flag, request->flags)
        SD_TRY(check_flag(*flag, outputs, arena, err));
    return SD_OK;
}

bool sd_cc_may_replace_text(const struct sd_words *outputs)
{
    SD_EACH(output, *outputs) {
        if (is_text(*output))
            return true;
    }
    return false;
}

enum sd_status sd_cc_check_rule(const char *rule, const struct sd_words *outputs,
                                struct sd_error *err)
{
    struct sd_text path = {0};
    enum sd_status status = SD_OK;
    for (const char *next = rule + strcspn(rule, ":"); *next && status == SD_OK; next++) {
        bool is_escape = (next[0] == '\\' && (next[1] == ' ' || next[1] == '#')) ||
                         (next[0] == '$' && next[1] == '$');
        if (is_escape || !strchr(" \n", *next)) {
            next += is_escape;
            sd_text_bytes(&path, next, 1);
        } else if (path.count > 0) {
            status = check(path.items, outputs, err);
            path.count = 0;
        }
    }
    free(path.items);
    return status;
}
