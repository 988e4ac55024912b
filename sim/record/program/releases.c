/* sim/record/program/releases.c: sees the first close of a file after it was truncated to nothing,
 * at which a file system may start its writeback. Any opening of it counts, a reader's too, but
 * only once its last descriptor and mapping are gone. inotify reports just that moment. */
#include "sim/record/program/recorder.h"

#include <sys/inotify.h>
#include <unistd.h>

void sd_releases_watch(struct sd_tracer *tracer, struct sd_open_file *file, const char *host_path)
{
    if (!tracer->has_inotify)
        tracer->inotify = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    tracer->has_inotify = tracer->inotify >= 0;
    int watch = tracer->has_inotify
                    ? inotify_add_watch(tracer->inotify, host_path, IN_CLOSE | IN_DELETE_SELF)
                    : -1;
    if (watch < 0)
        sd_tracer_doubt(tracer, "without inotify, a reader may close a truncated file");
    file->watch = SD_MAX(watch, 0);
    file->awaits_release = file->awaits_release && file->watch;
}

void sd_releases_unwatch(struct sd_tracer *tracer, struct sd_open_file *file)
{
    if (file->watch)
        inotify_rm_watch(tracer->inotify, file->watch);
    file->watch = 0;
    file->awaits_release = false;
}

/* The watch of the next close, or 0. An event on a file carries no name. */
static int next_release(const struct sd_tracer *tracer)
{
    struct inotify_event event;
    while (tracer->has_inotify && read(tracer->inotify, &event, sizeof event) == sizeof event) {
        /* A file that is deleted gives up its inode number, so it must not stay open either. */
        if (event.mask & (IN_CLOSE | IN_DELETE_SELF))
            return event.wd;
    }
    return 0;
}

void sd_releases_ignore(const struct sd_tracer *tracer)
{
    while (next_release(tracer))
        continue;
}

static void add_release(struct sd_tracer *tracer, struct sd_open_file *file)
{
    const struct stat status = {.st_dev = file->device, .st_ino = file->inode};
    sd_releases_unwatch(tracer, file);
    sd_tracer_sweep(tracer);
    /* If it was the last writer's, the sweep has added it. */
    const char *path = sd_tracer_file(tracer, &status) ? sd_tracer_search(tracer, &status) : NULL;
    if (!path)
        return;
    sd_tracer_add(tracer, (struct sd_call){.op = SD_OPEN, .path = path, .descriptor = "other"});
    sd_tracer_add(tracer, (struct sd_call){.op = SD_CLOSE, .descriptor = "other"});
}

void sd_releases_catch_up(struct sd_tracer *tracer)
{
    for (int watch; (watch = next_release(tracer));) {
        size_t index = 0;
        while (index < tracer->files.count && tracer->files.items[index].watch != watch)
            index++;
        if (index < tracer->files.count)
            add_release(tracer, &tracer->files.items[index]);
    }
}
