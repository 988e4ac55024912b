#include "sim/machine/start.h"

#include "base/file.h"
#include "base/keeper.h"
#include "sim/machine/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    SHOWN_OUTPUT = 600,
    DIGEST_LENGTH = 32
};

void sd_start_free(struct sd_start *start)
{
    sd_device_image_free(&start->image);
    free(start->file);
    *start = (struct sd_start){0};
}

bool sd_is_start_digest(const char *text)
{
    return strlen(text) == DIGEST_LENGTH && strspn(text, "0123456789abcdef") == DIGEST_LENGTH;
}

static void spell(XXH128_hash_t digest, char text[DIGEST_LENGTH + 1])
{
    snprintf(text, DIGEST_LENGTH + 1, "%016" PRIx64 "%016" PRIx64, digest.high64, digest.low64);
}

static const char *path_in(const char *folder, const char *digest, struct sd_arena *arena)
{
    return sd_arena_format(arena, "%s/start-%s.img", folder, digest);
}

/* ST3 */
static void name(struct sd_start *start, XXH128_hash_t command)
{
    start->command = command;
    spell(SD_DIGEST(SD_DIGEST_WORDS(command), SD_DIGEST_WORDS(start->image.digest)), start->digest);
}

static enum sd_status load(struct sd_start *start, const char *path, XXH128_hash_t command,
                           struct sd_error *err)
{
    sd_start_free(start);
    SD_TRY(sd_device_image_read(&start->image, path, err));
    start->file = sd_strdup(path);
    name(start, command);
    return SD_OK;
}

enum sd_status sd_start_copy(const struct sd_start *start, const char *digest, const char *file,
                             const char *folder, struct sd_error *err)
{
    struct sd_arena arena = {0};
    struct sd_device_image other = {0};
    const char *path = path_in(folder, digest, &arena);
    bool is_at_hand = strcmp(start->digest, digest) == 0;
    enum sd_status status = SD_OK;
    if (!is_at_hand && access(path, F_OK) != 0)
        status = sd_device_image_read(&other, file, err);
    if (status == SD_OK)
        status = sd_device_image_publish(is_at_hand ? &start->image : &other, path, err);
    sd_device_image_free(&other);
    sd_arena_free(&arena);
    return status;
}

/* ---- mkfs ---- */

static enum sd_status write_blank(const struct sundew_config *config, const char *path,
                                  struct sd_error *err)
{
    uint8_t block[SD_IMAGE_BLOCK];
    memset(block, config->blank, sizeof block);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    bool is_written = file >= 0;
    for (uint64_t done = 0; is_written && config->blank && done < config->device_size;
         done += sizeof block)
        is_written = write(file, block, sizeof block) == sizeof block;
    is_written = is_written && ftruncate(file, (off_t)config->device_size) == 0;
    int failure = errno;
    if (file >= 0)
        close(file);
    return is_written
               ? SD_OK
               : sd_fail(err, SD_ESYSTEM, "cannot write %.800s: %s", path, strerror(failure));
}

static enum sd_status run_mkfs_in(struct sd_port *port, const struct sd_port_command *command,
                                  const char *folder, struct sd_error *err)
{
    struct sd_arena *arena = &port->arena;
    const char *path = sd_arena_format(arena, "%s/image", folder);
    struct sd_command_result result;
    SD_TRY(write_blank(&port->config, path, err));
    SD_TRY(sd_port_command_run(command, path, arena, &result, err));
    if (result.status != 0)
        return sd_fail(err, SD_EINPUT, "`%.250s` %s%s", command->text,
                       sd_command_ending(&result, arena),
                       sd_quote_lines(result.output, SHOWN_OUTPUT, arena));
    return sd_device_image_read(&port->start.image, path, err);
}

static enum sd_status run_mkfs(struct sd_port *port, const struct sd_port_command *command,
                               struct sd_error *err)
{
    struct sd_kept_folder folder = {0};
    SD_TRY(sd_kept_folder_make(&folder, &port->arena, err));
    enum sd_status status = run_mkfs_in(port, command, folder.path, err);
    sd_kept_folder_remove(&folder);
    return status;
}

/* ST1 */
static enum sd_status make(struct sd_port *port, struct sd_port_command *mkfs,
                           XXH128_hash_t command, struct sd_error *err)
{
    struct sd_arena *arena = &port->arena;
    struct sd_start *start = &port->start;
    const char *folder;
    SD_TRY(sd_port_command_admit(port, mkfs, arena, err));
    SD_TRY(sd_cache_folder("images", arena, &folder, err));
    struct stat program = {0};
    stat(mkfs->command.arguments.items[0], &program);
    char key[DIGEST_LENGTH + 1];
    spell(SD_DIGEST(SD_DIGEST_WORDS(command), (uint64_t)program.st_size,
                    (uint64_t)program.st_mtim.tv_sec, (uint64_t)program.st_mtim.tv_nsec),
          key);
    const char *path = sd_arena_format(arena, "%s/%s.img", folder, key);
    /* Nothing tells whether a file that it reads has changed. */
    if (mkfs->names_other_file || access(path, F_OK) != 0) {
        sd_start_free(start);
        SD_TRY(run_mkfs(port, mkfs, err));
        name(start, command);
        if (mkfs->names_other_file)
            path = path_in(folder, start->digest, arena);
        SD_TRY(sd_device_image_publish(&start->image, path, err));
    }
    return load(start, path, command, err); /* Another process may have come first. */
}

/* ---- Choosing ---- */

static bool is_wanted(const struct sd_port *port)
{
    const char *digest = port->start_request.digest;
    return !digest || strcmp(digest, port->start.digest) == 0;
}

static bool load_copy(struct sd_port *port, XXH128_hash_t command)
{
    const struct sd_start_request *request = &port->start_request;
    struct sd_error ignored;
    return request->digest && request->folder &&
           load(&port->start, path_in(request->folder, request->digest, &port->arena), command,
                &ignored) == SD_OK &&
           is_wanted(port);
}

static enum sd_status find_given(struct sd_port *port, struct sd_error *err)
{
    const struct sd_start_request *request = &port->start_request;
    if (port->start.is_given || load_copy(port, (XXH128_hash_t){0}))
        return SD_OK;
    enum sd_status status = load(&port->start, request->given, (XXH128_hash_t){0}, err);
    if (!request->digest || (status == SD_OK && is_wanted(port)))
        return status;
    return sd_fail(
        err, SD_EINPUT,
        "its start image start-%s.img is not beside it, and %.400s %s; name an image with --start",
        request->digest, sd_printable(&port->arena, request->given),
        status == SD_OK ? "has changed" : "cannot be read");
}

enum sd_status sd_start_find(struct sd_port *port, struct sd_error *err)
{
    if (port->start_request.given) {
        SD_TRY(find_given(port, err));
        port->start.is_given = true;
        return SD_OK;
    }
    if (!port->commands.mkfs) {
        sd_start_free(&port->start);
        return SD_OK;
    }
    struct sd_port_command mkfs;
    SD_TRY(sd_port_command_prepare(port, port->commands.mkfs, &port->arena, &mkfs, err));
    XXH128_hash_t text = sd_digest_string(mkfs.text);
    XXH128_hash_t command =
        SD_DIGEST(SD_DIGEST_WORDS(text), port->config.device_size, port->config.blank);
    bool is_kept = XXH128_isEqual(command, port->start.command) && is_wanted(port);
    return is_kept || load_copy(port, command) ? SD_OK : make(port, &mkfs, command, err);
}
