#include "cli/cli.h"

#include "base/file.h"

#include <dirent.h>
#include <string.h>

/* The template is a working project of this name. */
static const char placeholder[] = "scaffold";
static const char storage_line[] = "#include \"storage-x86.inc\"\n";
static const char *const files[] = {"scaffold.c", "CMakeLists.txt", ".github/workflows/sundew.yml"};

static const char *substitute(const char *text, const char *old, const char *new,
                              struct sd_arena *arena)
{
    struct sd_text result = {0};
    for (const char *found; (found = strstr(text, old)); text = found + strlen(old))
        sd_text_add(&result, "%.*s%s", (int)(found - text), text, new);
    sd_text_add(&result, "%s", text);
    return sd_text_finish(&result, arena);
}

static bool holds_something(const char *path)
{
    DIR *folder = opendir(path);
    bool found = false;
    for (const struct dirent *entry; folder && !found && (entry = readdir(folder));)
        found = strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
    if (folder)
        closedir(folder);
    return found;
}

static enum sd_status write_file(struct invocation *run, const char *file, const char *folder,
                                 const char *name, const char *storage, struct sd_error *err)
{
    char *text;
    SD_TRY(sd_read_text(sd_arena_format(&run->arena, "%s/scaffold/%s", run->home, file),
                        &run->arena, &text, err));
    const char *path = sd_arena_format(&run->arena, "%s/%s", folder,
                                       substitute(file, placeholder, name, &run->arena));
    SD_TRY(sd_make_folder(
        sd_arena_substring(&run->arena, path, (size_t)(strrchr(path, '/') - path)), err));
    const char *contents = substitute(substitute(text, storage_line, storage, &run->arena),
                                      placeholder, name, &run->arena);
    SD_TRY(sd_write_file(path, contents, strlen(contents), err));
    sd_text_add(&run->output, "wrote %s\n", sd_printable(&run->arena, path));
    return SD_OK;
}

enum sd_status command_new(struct invocation *run, struct sd_error *err)
{
    char *folder = sd_arena_string(&run->arena, run->arguments.operands.items[0]);
    for (size_t length = strlen(folder); length > 1 && folder[length - 1] == '/'; length--)
        folder[length - 1] = '\0';
    const char *name = strrchr(folder, '/') ? strrchr(folder, '/') + 1 : folder;
    if (!sd_is_plain_name(name))
        return sd_fail(
            err, SD_EINPUT,
            "'%.80s' cannot name a project: use up to 64 letters, digits, - and _, and do not start with -",
            name);
    const struct sd_model *model;
    SD_TRY(sd_model_find(run->arguments.settings.model, &model, err));
    if (!model->scaffold)
        return sd_fail(err, SD_EINPUT, "the model %s has no scaffold", model->name);
    char *storage;
    SD_TRY(sd_read_text(
        sd_arena_format(&run->arena, "%s/scaffold/storage-%s.inc", run->home, model->scaffold),
        &run->arena, &storage, err));
    if (holds_something(folder))
        return sd_fail(err, SD_EINPUT, "%s exists and is not empty; nothing was written", folder);
    for (size_t i = 0; i < SD_COUNT(files); i++)
        SD_TRY(write_file(run, files[i], folder, name, storage, err));
    sd_text_add(&run->output, "\nCheck it:\n  sundew cc ");
    sd_text_shell_word(&run->output, sd_arena_format(&run->arena, "%s/%s.c", folder, name));
    sd_text_add(&run->output, " -o %s.so && sundew check ./%s.so\n", name, name);
    return SD_OK;
}
