#include "traces/folder.h"

#include "base/file.h"
#include "traces/page.h"
#include "traces/picture.h"
#include "traces/trace.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

/* Each kind of file shows its mark within this many bytes of its start. */
enum {
    HEAD = 1024
};
static const char trace_mark[] = "<trace version=";
static const char lcov_mark[] = "TN:sundew\n";

/* The lock ends with the process. A file system without locks counts as free. */
static bool claim(struct sd_folder *folder)
{
    folder->lock = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder->lock < 0 || flock(folder->lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
        return true;
    close(folder->lock);
    folder->lock = 0;
    return false;
}

enum sd_status sd_folder_prepare(struct sd_folder *folder, const char *spare, struct sd_error *err)
{
    const char *wanted = folder->path;
    for (unsigned number = 1;; number++) {
        SD_TRY(sd_make_writable_folder(folder->path, err));
        if (claim(folder))
            return SD_OK;
        folder->path = sd_arena_format(folder->arena, number > 1 ? "%s/%s-%u" : "%s/%s", wanted,
                                       spare, number);
    }
}

void sd_folder_close(struct sd_folder *folder)
{
    if (folder->lock > 0)
        close(folder->lock);
    free(folder->taken.items);
}

static bool is_taken(const struct sd_folder *folder, const char *path)
{
    SD_EACH(taken, folder->taken) {
        if (strcmp(basename(*taken), basename(path)) == 0)
            return true;
    }
    return false;
}

static bool is_available(const struct sd_folder *folder, const char *path, const char *mark)
{
    if (is_taken(folder, path))
        return false;
    struct stat status;
    if (lstat(path, &status) != 0)
        return true;
    struct sd_head head;
    return S_ISREG(status.st_mode) && sd_read_head(path, &head) && strstr(head.bytes, mark);
}

static const char *path_of(const struct sd_folder *folder, const char *stem, unsigned number,
                           const char *suffix)
{
    const char *slash = sd_ends_with(folder->path, "/") ? "" : "/";
    if (number == 0)
        return sd_arena_format(folder->arena, "%s%s%s.%s", folder->path, slash, stem, suffix);
    return sd_arena_format(folder->arena, "%s%s%s-%u.%s", folder->path, slash, stem, number,
                           suffix);
}

/* Frees the text. */
static enum sd_status save(struct sd_folder *folder, const char *path, struct sd_text *text,
                           struct sd_error *err)
{
    SD_PUSH(folder->taken, path);
    enum sd_status status = sd_write_file(path, text->items, text->count, err);
    free(text->items);
    *text = (struct sd_text){0};
    return status;
}

/* It takes the first number after *number that is free. */
static enum sd_status add_finding(struct sd_folder *folder, struct sd_finding *finding,
                                  unsigned *number, struct sd_error *err)
{
    do {
        finding->trace = path_of(folder, finding->call, ++*number, "xml");
        finding->picture = path_of(folder, finding->call, *number, "svg");
    } while (!is_available(folder, finding->trace, trace_mark) ||
             !is_available(folder, finding->picture, SD_GRAPH_NAME) ||
             is_taken(folder, sd_trace_pool(finding->trace, folder->arena)) ||
             (access(sd_trace_pool(finding->trace, folder->arena), F_OK) == 0 &&
              access(finding->trace, F_OK) != 0));
    struct sd_text text = {0};
    sd_trace_write(&text, finding);
    enum sd_status status = save(folder, finding->trace, &text, err);
    finding->trace = status == SD_OK ? finding->trace : NULL;
    status = status == SD_OK ? sd_picture_draw(finding, "svg", &text, err) : status;
    status = status == SD_OK ? save(folder, finding->picture, &text, err) : status;
    finding->picture = status == SD_OK ? finding->picture : NULL;
    free(text.items);
    return status;
}

enum sd_status sd_folder_add_finding(struct sd_folder *folder, struct sd_finding *finding,
                                     struct sd_error *err)
{
    unsigned number = 0;
    return add_finding(folder, finding, &number, err);
}

/* Each goes on from the number of the last with its call, since hundreds may share one. */
static enum sd_status add_findings(struct sd_folder *folder, struct sd_report *report,
                                   struct sd_error *err)
{
    enum sd_status status = SD_OK;
    struct sd_finding *findings = report->findings.items;
    unsigned *numbers = SD_NEW(folder->arena, unsigned, report->findings.count);
    for (size_t i = 0; i < report->findings.count; i++) {
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (strcmp(findings[earlier].call, findings[i].call) == 0)
                numbers[i] = numbers[earlier];
        }
        if (add_finding(folder, &findings[i], &numbers[i], err) != SD_OK)
            status = SD_ESYSTEM;
    }
    return status;
}

static const char *choose_path(const struct sd_folder *folder, const char *stem, const char *suffix,
                               const char *mark)
{
    for (unsigned number = 0;; number++) {
        const char *path = path_of(folder, stem, number, suffix);
        if (is_available(folder, path, mark))
            return path;
    }
}

static void write_lcov(struct sd_text *text, const struct sd_report *report)
{
    SD_EACH(file, report->coverage) {
        sd_text_add(text, "%sSF:%s\n", lcov_mark, file->path);
        SD_EACH(line, *file)
            sd_text_add(text, "DA:%u,%d\n", line->line, line->reached);
        sd_text_add(text, "LF:%zu\nLH:%zu\nend_of_record\n", file->count, file->reached);
    }
}

enum sd_status sd_folder_add_report(struct sd_folder *folder, struct sd_report *report,
                                    struct sd_error *err)
{
    struct sd_text text = {0};
    SD_TRY(add_findings(folder, report, err));
    if (report->coverage.count > 0) {
        write_lcov(&text, report);
        SD_TRY(save(folder, choose_path(folder, "coverage", "info", lcov_mark), &text, err));
    }
    report->page = choose_path(folder, "index", "html", SD_PAGE_MARK);
    sd_page_write(&text, report);
    enum sd_status status = save(folder, report->page, &text, err);
    report->page = status == SD_OK ? report->page : NULL;
    return status;
}
