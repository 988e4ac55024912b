/* bench/bugs.c: finds the published bugs with no workload supplied. */
#include "bench/bench.h"

#include "base/file.h"

#include <string.h>

enum {
    PUBLISHED = 20
};

const char *family_folder(const char *port)
{
    return sd_starts_with(port, "nova") ? SOURCE_ROOT "/tests/fsimpl/nova"
           : strcmp(port, "ext4") == 0  ? SOURCE_ROOT "/tests/fsimpl/ext4"
                                        : SOURCE_ROOT "/tests/fsimpl/pmfs";
}

const char *header_of(const char *path, const char *key)
{
    char *text;
    struct sd_error err;
    must(sd_read_text(path, &bench_arena, &text, &err), &err);
    const char *lead = formatted("# %s: ", key);
    for (const char *line; (line = sd_next_line(&text));) {
        if (sd_starts_with(line, lead))
            return line + strlen(lead);
    }
    return "";
}

static bool is_listed(const struct bugs *bugs, const struct bug *bug)
{
    SD_EACH(known, *bugs) {
        if (strcmp(known->name, bug->name) == 0 && known->flytrap == bug->flytrap &&
            family_folder(known->port) == family_folder(bug->port))
            return true;
    }
    return false;
}

static int compare_bugs(const void *first, const void *second)
{
    const struct bug *a = first;
    const struct bug *b = second;
    if (a->flytrap != b->flytrap)
        return (unsigned)a->flytrap - 1 < (unsigned)b->flytrap - 1 ? -1 : 1;
    int order = strcmp(a->port, b->port);
    return order ? order : strcmp(a->name, b->name);
}

void list_bugs(struct bugs *bugs)
{
    for (size_t i = 0; i <= SD_COUNT(port_names); i++) {
        const char *port = i < SD_COUNT(port_names) ? port_names[i] : "ext4";
        const json_t *list =
            json_object_get(run_sundew(formatted("list %s --json", port)).json, "bugs");
        for (size_t j = 0; j < json_array_size(list); j++) {
            const json_t *entry = json_array_get(list, j);
            const char *file =
                formatted("%s/%s/%s.workload", family_folder(port), port, json_text(entry, "name"));
            const char *bounds = header_of(file, "bounds");
            int length = (int)strcspn(bounds, " ");
            struct bug bug = {port,
                              json_text(entry, "name"),
                              json_text(entry, "summary"),
                              (int)json_count(entry, "flytrap"),
                              file,
                              header_of(file, "flags"),
                              formatted("--bounds %.*s --seq%s", length, bounds, bounds + length),
                              header_of(file, "published")};
            if (!is_listed(bugs, &bug))
                SD_PUSH(*bugs, bug);
        }
    }
    if (bugs->count > 0)
        qsort(bugs->items, bugs->count, sizeof *bugs->items, compare_bugs);
}

/* It is not told where the bug lies, so it pays for the bounds that miss it too. */
static bool hunt(const struct bug *bug, double *seconds)
{
    static const char *const ladder[] = {"wide --seq 1", "wide-data --seq 2", "wide --seq 2",
                                         "wide-data --seq 3"};
    double spent = 0;
    for (size_t i = 0; i < SD_COUNT(ladder); i++) {
        struct measured measured =
            run_sundew(formatted("check %s --bug flytrap-%d --bounds %s --first --jobs 1 --json",
                                 bug->port, bug->flytrap, ladder[i]));
        const json_t *finding = json_array_get(json_object_get(measured.json, "findings"), 0);
        spent += measured.cpu_seconds;
        *seconds += measured.cpu_seconds;
        if (finding) {
            printf("%2d %-11s %-17s %5.2f s  %s: %.100s\n", bug->flytrap, bug->port, ladder[i],
                   spent, json_text(finding, "kind"), json_text(finding, "summary"));
            return true;
        }
    }
    printf("%2d %-11s not found\n", bug->flytrap, bug->port);
    return false;
}

bool bench_bugs(void)
{
    struct bugs bugs = {0};
    double seconds = 0;
    int found = 0;
    list_bugs(&bugs);
    SD_EACH(bug, bugs)
        found += bug->flytrap && hunt(bug, &seconds);
    free(bugs.items);
    struct measured clean = run_sundew("check nova --bounds ace-metadata --seq 3 --json");
    printf("%d bugs: %.1f CPU-seconds; nova's seq-3 of ace-metadata, %s: %.1f\n", found, seconds,
           json_text(clean.json, "verdict"), clean.cpu_seconds);
    return report_target("all 20 in less CPU time than one clean seq-3 metadata run",
                         found == PUBLISHED && clean.exit_code == 0 && seconds < clean.cpu_seconds);
}
