/* bench/main.c: runs the named benchmarks, or all of them. Exits 1 if one misses a target. */
#include "bench/bench.h"

#include "base/file.h"

#include <ftw.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

struct sd_arena bench_arena;
const char *const port_names[] = {"nova", "nova-fortis", "pmfs", "winefs"};

static char scratch[] = "/tmp/sundew-bench-XXXXXX";

void must(enum sd_status status, const struct sd_error *err)
{
    if (status == SD_OK)
        return;
    fprintf(stderr, "error: %s\n", err->message);
    exit(2);
}

struct measured run_command(const char *words)
{
    struct sd_words arguments = {0};
    struct sd_error err;
    must(sd_split_words(words, &bench_arena, &arguments, &err), &err);
    SD_PUSH(arguments, NULL);
    struct measured measured = {.cpu_seconds = -sd_cpu_seconds(), .seconds = -sd_now()};
    fflush(stdout);
    pid_t child = fork();
    if (child == 0 && freopen("output", "w", stdout))
        execvp(arguments.items[0], (char **)arguments.items);
    if (child == 0)
        _exit(2);
    int status = 0;
    waitpid(child, &status, 0);
    measured.cpu_seconds += sd_cpu_seconds();
    measured.seconds += sd_now();
    measured.exit_code = WIFEXITED(status) ? WEXITSTATUS(status) : 2;
    measured.json = json_load_file("output", JSON_DECODE_ANY, NULL);
    free(arguments.items);
    if (measured.exit_code == 2)
        must(sd_fail(&err, SD_EINPUT, "%s failed", words), &err);
    return measured;
}

struct measured run_sundew(const char *words)
{
    return run_command(formatted("%s %s", sd_quoted(&bench_arena, BUILD_ROOT "/sundew"), words));
}

const char *json_text(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

long long json_count(const json_t *object, const char *key)
{
    return json_integer_value(json_object_get(object, key));
}

bool report_target(const char *target, bool met)
{
    printf("%s: %s\n", met ? "met" : "MISSED", target);
    return met;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

static void remove_scratch(void)
{
    nftw(scratch, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        bool (*run)(void);
    } parts[] = {{"speed", bench_speed},
                 {"depth", bench_depth},
                 {"hooks", bench_hooks},
                 {"workers", bench_workers},
                 {"memory", bench_memory},
                 {"scaffold", bench_scaffold},
                 {"block", bench_block},
                 {"recording", bench_recording},
                 {"programs", bench_programs},
                 {"bugs", bench_bugs},
                 {"fuzz", bench_fuzz},
                 {"paths", bench_paths},
                 {"threads", bench_threads},
                 {"pmem", bench_pmem},
                 {"ports", bench_ports},
                 {"mutants", bench_mutants},
                 {"release", bench_release},
                 {"linux", bench_linux},
                 {"linux-paths", bench_linux_paths},
                 {"linux-threads", bench_linux_threads},
                 {"table", write_bug_table}};
    const char *names[SD_COUNT(parts)];
    for (size_t i = 0; i < SD_COUNT(parts); i++)
        names[i] = parts[i].name;
    if (!mkdtemp(scratch) || chdir(scratch) != 0 || atexit(remove_scratch) != 0)
        return 2;
    setvbuf(stdout, NULL, _IOLBF, 0);
    bool met = true;
    size_t count = argc > 1 ? (size_t)argc - 1 : SD_COUNT(names) - 1;
    for (size_t i = 0; i < count; i++) {
        struct sd_error err;
        size_t part = i;
        if (argc > 1)
            must(sd_match_word(argv[i + 1], "part", names, SD_COUNT(names), &part, &err), &err);
        printf("\n== %s ==\n", names[part]);
        met = parts[part].run() && met;
    }
    return met ? 0 : 1;
}
