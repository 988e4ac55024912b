#include "models/formats/export.h"

#include "models/reference/calls/row.h"
#include "models/reference/tree.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

/* clang-format off */
static const char head[] =
    SD_EXPORT_MARK "\n"
    " *\n"
    " *     cc THIS.c -o workload && ./workload FOLDER [COMMAND]\n"
    " *\n"
    " * It makes a finding's calls in FOLDER, and exits 1 if a result is not the expected one. COMMAND is\n"
    " * run for what is no system call, with one of the arguments `remount`, `crash` and `background\n"
    " * ACTION`; and with `end` after the last call, while the files are still open. */\n"
    "#ifndef _GNU_SOURCE\n"
    "#define _GNU_SOURCE\n"
    "#endif\n"
    "#include <err.h>\n"
    "#include <errno.h>\n"
    "#include <fcntl.h>\n"
    "#include <stdint.h>\n"
    "#include <stdio.h>\n"
    "#include <stdlib.h>\n"
    "#include <string.h>\n"
    "#include <sys/stat.h>\n"
    "#include <sys/statvfs.h>\n"
    "#include <sys/wait.h>\n"
    "#include <sys/xattr.h>\n"
    "#include <unistd.h>\n";

/* Its `data` is sd_call_data. */
static const char common[] =
    "static const char *folder;\n"
    "static const char *command;\n"
    "static int root;\n"
    "static int status;\n"
    "\n"
    "static void enter_folder(void)\n"
    "{\n"
    "    if (chdir(folder) != 0 || (root = open(\".\", O_RDONLY)) < 0)\n"
    "        err(2, \"%s\", folder);\n"
    "}\n"
    "\n"
    "static int run_command(const char *word, const char *argument)\n"
    "{\n"
    "    int result;\n"
    "    pid_t child = fork();\n"
    "    if (child == 0) {\n"
    "        if (close_range(3, ~0U, 0) == 0 && chdir(\"/\") == 0)\n"
    "            execl(command, command, word, argument, (char *)NULL);\n"
    "        err(2, \"%s\", command);\n"
    "    }\n"
    "    if (child < 0 || waitpid(child, &result, 0) < 0)\n"
    "        err(2, \"%s\", command);\n"
    "    if (result != 0)\n"
    "        errx(2, \"%s %s fails\", command, word);\n"
    "    return 0;\n"
    "}\n"
    "\n"
    "/* The bytes of the call at this position, which are never zero. */\n"
    "const void *data(unsigned position, off_t offset, size_t length)\n"
    "{\n"
    "    for (size_t i = 0; i < length; i++) {\n"
    "        uint32_t scrambled = (uint32_t)((size_t)offset + i) * 0x9e3779b1U >> 16;\n"
    "        buffer[i] = (unsigned char)(1 + (scrambled + position % 255) % 255);\n"
    "    }\n"
    "    return buffer;\n"
    "}\n"
    "\n"
    "/* `wanted` is a count of bytes, a negated error or 0. */\n"
    "void expect(long wanted, long result, const char *call)\n"
    "{\n"
    "    result = result < 0 ? -errno : result;\n"
    "    if (result == wanted)\n"
    "        return;\n"
    "    warnx(\"%s: returns %ld, not %ld%s%s\", call, result, wanted, result < 0 ? \": \" : \"\",\n"
    "          result < 0 ? strerror((int)-result) : \"\");\n"
    "    status = 1;\n"
    "}\n";

static const char tail[] =
    "int main(int argc, char **argv)\n"
    "{\n"
    "    if (argc < 2 || argc > 3)\n"
    "        errx(2, \"usage: %s FOLDER [COMMAND]\\n%s\", argv[0], about);\n"
    "    if (!(folder = realpath(argv[1], NULL)))\n"
    "        err(2, \"%s\", argv[1]);\n"
    "    if (argc > 2 && !(command = realpath(argv[2], NULL)))\n"
    "        err(2, \"%s\", argv[2]);\n"
    "    for (size_t i = 0; i < sizeof file / sizeof *file; i++)\n"
    "        file[i] = -1;\n"
    "    umask(0);\n"
    "    enter_folder();\n"
    "    workload();\n"
    "    if (command)\n"
    "        run_command(\"end\", NULL);\n"
    "    return status;\n"
    "}\n";
/* clang-format on */

struct exporter {
    struct sd_arena arena;
    struct sd_tree tree;
    struct sd_text calls;
    struct sd_words helpers;
    struct sd_words descriptors; /* Their names, by their index in the program's `file`. */
    uint64_t buffer_size;
    bool has_outward_link; /* A symlink that would lead out of the folder, or might. */
    bool has_crashed;      /* So that the tree is not known. */
};

/* In ASCII. A ? could begin a trigraph. */
static void add_literal(struct sd_text *text, const char *string)
{
    sd_text_add(text, "\"");
    for (const unsigned char *byte = (const unsigned char *)string; *byte; byte++) {
        if (strchr("\"\\?", *byte))
            sd_text_add(text, "\\%c", *byte);
        else
            sd_text_add(text, *byte >= ' ' && *byte <= '~' ? "%c" : "\\%03o", *byte);
    }
    sd_text_add(text, "\"");
}

static void add_path(struct sd_text *text, const char *path)
{
    path += strspn(path, "/");
    add_literal(text, *path ? path : ".");
}

static void add_flags(struct sd_text *text, const struct sd_call *step)
{
    const char *separator = "";
    for (const struct sd_flag *flag = sd_op_rows[step->op]->flags; flag->name; flag++) {
        if (!(step->flags & flag->bit) || !flag->in_c)
            continue;
        sd_text_add(text, "%s%s", separator, flag->in_c);
        separator = " | ";
    }
    sd_text_add(text, "%s", *separator ? "" : "0");
}

/* Its index in the list, to which it is added if need be. */
static size_t enlist(struct sd_words *words, const char *word)
{
    for (size_t i = 0; i < words->count; i++) {
        if (strcmp(words->items[i], word) == 0)
            return i;
    }
    SD_PUSH(*words, word);
    return words->count - 1;
}

static void add_value(struct exporter *exporter, const char *name, const struct sd_call *step)
{
    struct sd_text *text = &exporter->calls;
    if (strcmp(name, "path") == 0)
        add_path(text, step->path);
    else if (strcmp(name, "new_path") == 0)
        add_path(text, step->new_path);
    else if (strcmp(name, "target") == 0)
        add_literal(text, step->target);
    else if (strcmp(name, "file") == 0)
        sd_text_add(text, "file[%zu]", enlist(&exporter->descriptors, step->descriptor));
    else if (strcmp(name, "offset") == 0)
        sd_text_add(text, "%" PRIu64, step->offset);
    else if (strcmp(name, "length") == 0)
        sd_text_add(text, "%" PRIu64, step->length);
    else if (strcmp(name, "mode") == 0)
        sd_text_add(text, "0%" PRIo64, step->length);
    else if (strcmp(name, "access") == 0)
        sd_text_add(text, step->flags & SUNDEW_O_WRITE ? "O_RDWR" : "O_RDONLY");
    else if (strcmp(name, "flags") == 0)
        add_flags(text, step);
    else if (strcmp(name, "stamp") == 0)
        sd_text_add(text, "%" PRIu32, step->stamp);
    else if (strcmp(name, "data") == 0)
        sd_text_add(text, "data(%" PRIu32 ", %" PRIu64 ", %" PRIu64 ")", step->stamp, step->offset,
                    step->length);
    else
        assert(!"a row's C names an unknown value");
}

static void add_step(struct exporter *exporter, const struct sd_call *call,
                     const struct sd_call *step, int64_t result)
{
    const struct sd_op_row *row = sd_op_rows[step->op];
    struct sd_text *text = &exporter->calls;
    if (result < 0)
        sd_text_add(text, "    expect(-%s, ", sd_errno_name((int)-result));
    else
        sd_text_add(text, "    expect(%" PRId64 ", ", result);
    for (const char *code = row->in_c; *code;) {
        size_t length = strcspn(code, "$");
        sd_text_bytes(text, code, length);
        code += length;
        if (*code++ == '\0')
            break;
        length = strspn(code, "abcdefghijklmnopqrstuvwxyz_");
        add_value(exporter, sd_arena_substring(&exporter->arena, code, length), step);
        code += length;
    }
    sd_text_add(text, ", ");
    add_literal(text, sd_call_string(&exporter->arena, call));
    sd_text_add(text, ");\n");
    if (row->c_helper)
        enlist(&exporter->helpers, row->c_helper);
    if (strstr(row->in_c, "$data") || sd_op_is(step->op, SD_READS_BYTES))
        exporter->buffer_size = SD_MAX(exporter->buffer_size, step->length);
}

/* ---- Staying in the folder ---- */

struct climb {
    bool goes_up;
    bool passes_start;
};

static struct climb climb_of(const char *path)
{
    struct climb climb = {0};
    long depth = 0;
    for (size_t length; *(path += strspn(path, "/")); path += length) {
        length = strcspn(path, "/");
        bool is_dots = length <= 2 && strspn(path, ".") == length;
        depth += is_dots ? 1 - (long)length : 1;
        climb.goes_up = climb.goes_up || (is_dots && length == 2);
        climb.passes_start = climb.passes_start || depth < 0;
    }
    return climb;
}

/* In the workload, the root is its own parent, and an absolute symlink starts from it. */
static bool may_lead_out(const struct exporter *exporter, const char *path, bool follows_last)
{
    struct sd_place place = {0};
    struct climb climb = climb_of(path);
    sd_tree_resolve(&exporter->tree, path, follows_last, &place);
    bool may_follow = place.links_followed > 0 || exporter->has_crashed;
    return climb.passes_start || (may_follow && (climb.goes_up || exporter->has_outward_link));
}

static enum sd_status check_paths(struct exporter *exporter, const struct sd_call *call,
                                  struct sd_error *err)
{
    bool follows_last = call->op == SD_CREAT || !sd_op_is(call->op, SD_EDITS_NAMES);
    if ((call->path && may_lead_out(exporter, call->path, follows_last)) ||
        (call->new_path && may_lead_out(exporter, call->new_path, follows_last)))
        return sd_fail(err, SD_EINPUT,
                       "`%.300s` could lead out of the program's folder, through .. or a symlink",
                       sd_call_string(&exporter->arena, call));
    if (call->op == SD_SYMLINK && (call->target[0] == '/' || climb_of(call->target).goes_up))
        exporter->has_outward_link = true;
    exporter->has_crashed = exporter->has_crashed || call->op == SD_CRASH;
    return SD_OK;
}

/* ---- The program ---- */

/* Gives the reference the effect of a line that it cannot apply. */
static void approximate(struct exporter *exporter, struct sd_call call)
{
    struct sd_call steps[SD_STEP_LIMIT];
    sd_op_rows[call.op]->approximate(&call);
    for (size_t i = 0, count = sd_call_steps(&call, steps); i < count; i++) {
        struct sd_call step = sd_tree_complete(&exporter->tree, &steps[i]);
        sd_tree_apply(&exporter->tree, &step, &exporter->arena);
    }
}

static enum sd_status add_call(struct exporter *exporter, const struct sd_call *call,
                               struct sd_error *err)
{
    struct sd_call steps[SD_STEP_LIMIT];
    SD_TRY(check_paths(exporter, call, err));
    for (size_t i = 0, count = sd_call_steps(call, steps); i < count; i++) {
        if (!sd_op_rows[steps[i].op]->in_c)
            return sd_fail(err, SD_EINPUT, "a C program cannot do what the line `%.300s` does",
                           sd_call_string(&exporter->arena, call));
        struct sd_call step = sd_tree_complete(&exporter->tree, &steps[i]);
        int64_t result = sd_tree_apply(&exporter->tree, &step, &exporter->arena);
        add_step(exporter, call, &step, result);
        if (result < 0 && step.op == SD_OPEN)
            break;
    }
    const struct sd_op_row *row = sd_op_rows[call->op];
    if (row->approximate && !row->apply)
        approximate(exporter, *call);
    return SD_OK;
}

/* Those that define macros go first, so that the others see them. */
static void add_helpers(const struct exporter *exporter, bool with_macros, struct sd_text *program)
{
    SD_EACH(helper, exporter->helpers) {
        if ((strstr(*helper, "\n#define ") != NULL) == with_macros)
            sd_text_add(program, "\n%s", *helper);
    }
}

static void assemble(const struct exporter *exporter, const struct sd_words *about,
                     struct sd_text *program)
{
    sd_text_add(program, "%s\nstatic const char about[] =", head);
    SD_EACH(line, *about) {
        sd_text_add(program, "\n    ");
        add_literal(program, *line);
        sd_text_add(program, " \"\\n\"");
    }
    sd_text_add(program,
                ";\n\nstatic _Alignas(4096) unsigned char buffer[%" PRIu64
                "];\nstatic int file[%zu];\n%s",
                exporter->buffer_size, SD_MAX(exporter->descriptors.count, (size_t)1), common);
    add_helpers(exporter, true, program);
    add_helpers(exporter, false, program);
    sd_text_add(program, "\nstatic void workload(void)\n{\n%s}\n\n%s",
                sd_text_string(&exporter->calls), tail);
}

enum sd_status sd_export_workload(const struct sd_workload *workload, const struct sd_words *about,
                                  struct sd_text *program, struct sd_error *err)
{
    assert(about->count > 0);
    struct exporter exporter = {.buffer_size = SD_PAGE};
    enum sd_status status = SD_OK;
    sd_tree_init(&exporter.tree, &(struct sundew_config){0}, &exporter.arena);
    for (size_t i = 0; i < workload->calls.count && status == SD_OK; i++)
        status = add_call(&exporter, &workload->calls.items[i], err);
    if (status == SD_OK)
        assemble(&exporter, about, program);
    free(exporter.calls.items);
    free(exporter.helpers.items);
    free(exporter.descriptors.items);
    sd_arena_free(&exporter.arena);
    return status;
}
