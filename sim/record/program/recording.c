/* sim/record/program/recording.c: adds calls to the recording, and keeps its descriptors. */
#include "sim/record/program/recorder.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void sd_tracer_exceed(struct sd_tracer *tracer, const char *path, const char *format, ...)
{
    char limit[128];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(limit, sizeof limit, format, arguments);
    va_end(arguments);
    if (!tracer->excess)
        tracer->excess = sd_arena_format(tracer->arena, "%s%s%.600s", limit,
                                         path ? ", and goes past that at " : "",
                                         path ? sd_quoted(tracer->arena, path) : "");
}

const char *sd_tracer_path(const struct sd_tracer *tracer, const struct sd_call *call)
{
    SD_EACH(file, tracer->files) {
        if (file->descriptor == call->descriptor)
            return file->path;
    }
    return call->path;
}

void sd_tracer_add(struct sd_tracer *tracer, struct sd_call call)
{
    struct sd_error error;
    if (tracer->program->calls.count >= SD_RECORDED_CALL_LIMIT)
        sd_tracer_exceed(tracer, sd_tracer_path(tracer, &call), "it may make %d calls",
                         SD_RECORDED_CALL_LIMIT);
    if (sd_recorded_check(&call, &error) != SD_OK)
        sd_tracer_exceed(tracer, sd_tracer_path(tracer, &call), "%.100s", error.message);
    if (tracer->excess)
        return;
    sd_program_add(tracer->program, call, tracer->source);
    SD_LAST(tracer->program->calls).site = tracer->site;
}

void sd_tracer_end_source(struct sd_tracer *tracer)
{
    if (tracer->program->calls.count > 0)
        SD_LAST(tracer->program->calls).continues = false;
}

void sd_tracer_doubt(struct sd_tracer *tracer, const char *cause)
{
    SD_PUSH(*tracer->hidden, cause);
    sd_words_sort(tracer->hidden);
    tracer->program->is_partial = true;
}

struct sd_open_file *sd_tracer_file(const struct sd_tracer *tracer, const struct stat *status)
{
    SD_EACH(file, tracer->files) {
        if (file->inode == status->st_ino && file->device == status->st_dev)
            return file;
    }
    return NULL;
}

const char *sd_tracer_open(struct sd_tracer *tracer, const struct stat *status, const char *path,
                           unsigned flags)
{
    const char *descriptor = sd_arena_format(tracer->arena, "f%u", ++tracer->descriptor_count);
    SD_PUSH(tracer->files, (struct sd_open_file){.device = status->st_dev,
                                                 .inode = status->st_ino,
                                                 .descriptor = descriptor,
                                                 .path = path});
    sd_tracer_add(
        tracer,
        (struct sd_call){.op = SD_OPEN, .flags = flags, .path = path, .descriptor = descriptor});
    return descriptor;
}

const char *sd_tracer_descriptor(struct sd_tracer *tracer, struct sd_proc_path link,
                                 const struct stat *status)
{
    const struct sd_open_file *file = sd_tracer_file(tracer, status);
    if (file)
        return file->descriptor;
    const char *path = sd_tracer_find(tracer, link, status);
    return path ? sd_tracer_open(tracer, status, path, 0) : NULL;
}

static void add_close(struct sd_tracer *tracer, struct sd_open_file *file)
{
    sd_releases_unwatch(tracer, file);
    sd_tracer_add(tracer, (struct sd_call){.op = SD_CLOSE, .descriptor = file->descriptor});
}

void sd_tracer_close(struct sd_tracer *tracer, struct sd_open_file *file)
{
    add_close(tracer, file);
    *file = tracer->files.items[--tracer->files.count];
}

static void mark_held(const struct sd_tracer *tracer, pid_t thread, bool *held)
{
    char path[32];
    snprintf(path, sizeof path, "/proc/%d/fd", thread);
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        struct stat status;
        const struct sd_open_file *file = fstatat(dirfd(folder), entry->d_name, &status, 0) == 0
                                              ? sd_tracer_file(tracer, &status)
                                              : NULL;
        /* The link's own mode tells how the file is open. */
        if (file && fstatat(dirfd(folder), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            status.st_mode & S_IWUSR)
            held[file - tracer->files.items] = true;
    }
    if (folder)
        closedir(folder);
}

void sd_tracer_sweep(struct sd_tracer *tracer)
{
    sd_mappings_prune(tracer);
    size_t count = tracer->files.count;
    bool *held = sd_alloc(count);
    for (size_t i = 0; i < count && tracer->threads.count > 0; i++) {
        const struct sd_open_file *file = &tracer->files.items[i];
        held[i] = file->awaits_release || sd_mappings_hold(tracer, file);
    }
    for (size_t i = 0; i < tracer->threads.count && memchr(held, false, count); i++)
        mark_held(tracer, tracer->threads.items[i].id, held);
    tracer->files.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (held[i])
            tracer->files.items[tracer->files.count++] = tracer->files.items[i];
        else
            add_close(tracer, &tracer->files.items[i]);
    }
    free(held);
}

void sd_tracer_catch_up(struct sd_tracer *tracer)
{
    tracer->site = NULL;
    sd_mappings_catch_up(tracer);
    tracer->source = "close";
    sd_releases_catch_up(tracer);
    sd_tracer_end_source(tracer);
}

void sd_tracer_free(struct sd_tracer *tracer)
{
    sd_requests_abandon(tracer);
    if (tracer->has_inotify)
        close(tracer->inotify);
    free(tracer->threads.items);
    free(tracer->files.items);
    free(tracer->mappings.items);
    free(tracer->mapped.items);
    free(tracer->requests.items);
    free(tracer->unsynced.items);
    sd_map_free(&tracer->unsynced_by_inode);
    sd_map_free(&tracer->outsiders);
}
