#include "base/file.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <uniconv.h>
#include <unistd.h>

enum sd_status sd_read_file(const char *path, struct sd_text *contents, struct sd_error *err)
{
    return sd_read_file_up_to(path, SD_FILE_LIMIT, contents, err);
}

enum sd_status sd_read_file_up_to(const char *path, size_t limit, struct sd_text *contents,
                                  struct sd_error *err)
{
    struct stat status;
    bool is_large = stat(path, &status) == 0 && (uint64_t)status.st_size > limit;
    FILE *file = fopen(path, "rb");
    if (!file)
        return sd_fail(err, SD_EINPUT, "%s: cannot read: %s", path, strerror(errno));
    char block[16384];
    size_t length = sizeof block;
    while (length == sizeof block && contents->count <= limit && !is_large) {
        length = fread(block, 1, sizeof block, file);
        sd_text_bytes(contents, block, length);
    }
    int failure = ferror(file) ? errno : 0;
    fclose(file);
    if (failure)
        return sd_fail(err, SD_EINPUT, "%s: cannot read: %s", path, strerror(failure));
    if (contents->count > limit || is_large)
        return sd_fail(err, SD_EINPUT, "%s: larger than the limit of %zu MiB", path, limit >> 20);
    return SD_OK;
}

bool sd_read_head(const char *path, struct sd_head *head)
{
    *head = (struct sd_head){0};
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    FILE *file = fopen(path, "rbe");
    if (!file)
        return false;
    head->size = fread(head->bytes, 1, sizeof head->bytes - 1, file);
    fclose(file);
    return true;
}

/* Leaves malformed input as it is; its NUL bytes then refuse it. */
static void convert_utf16(struct sd_text *text)
{
    size_t length;
    uint8_t *converted = u8_conv_from_encoding("UTF-16", iconveh_error, text->items, text->count,
                                               NULL, NULL, &length);
    if (!converted)
        return;
    text->count = 0;
    sd_text_bytes(text, (const char *)converted, length);
    free(converted);
}

static enum sd_status normalise(const char *path, const struct sd_text *raw, char *text,
                                struct sd_error *err)
{
    long line = 1;
    const char *bytes = sd_text_string(raw);
    for (size_t i = sd_starts_with(bytes, "\xef\xbb\xbf") ? 3 : 0; i < raw->count; i++) {
        if (bytes[i] == '\0')
            return sd_fail(
                err, SD_EINPUT,
                "%s:%ld: a NUL byte; this is not a text file, or it is UTF-32, or UTF-16 without a byte-order mark; save it as UTF-8",
                path, line);
        if (bytes[i] == '\r' && bytes[i + 1] == '\n')
            continue;
        *text = (char)(bytes[i] == '\r' ? '\n' : bytes[i]);
        line += *text++ == '\n';
    }
    *text = '\0';
    return SD_OK;
}

enum sd_status sd_read_text(const char *path, struct sd_arena *arena, char **text,
                            struct sd_error *err)
{
    return sd_read_text_up_to(path, SD_TEXT_LIMIT, arena, text, err);
}

enum sd_status sd_read_text_up_to(const char *path, size_t limit, struct sd_arena *arena,
                                  char **text, struct sd_error *err)
{
    struct sd_text raw = {0};
    enum sd_status status = sd_read_file_up_to(path, limit, &raw, err);
    if (status == SD_OK) {
        const char *bytes = sd_text_string(&raw);
        if (sd_starts_with(bytes, "\xff\xfe") || sd_starts_with(bytes, "\xfe\xff"))
            convert_utf16(&raw);
        *text = sd_arena_take(arena, raw.count + 1);
        status = normalise(path, &raw, *text, err);
    }
    free(raw.items);
    return status;
}

char *sd_next_line(char **cursor)
{
    return *cursor && **cursor ? strsep(cursor, "\n") : NULL;
}

enum sd_status sd_read_escape(const char **cursor, char *byte, struct sd_error *err)
{
    const char *c = *cursor;
    if (c[0] == 'x' && isxdigit((unsigned char)c[1]) && isxdigit((unsigned char)c[2])) {
        *byte = (char)strtol((char[]){c[1], c[2], '\0'}, NULL, 16);
        *cursor += 3;
        return *byte ? SD_OK : sd_fail(err, SD_EINPUT, "a word cannot hold \\x00");
    }
    static const char letters[] = "\"\\nt";
    static const char meanings[] = "\"\\\n\t";
    const char *letter = strchr(letters, *c);
    if (*c == '\0' || !letter)
        return sd_fail(err, SD_EINPUT, "unknown escape; write \\\", \\\\, \\n, \\t or \\xNN");
    *byte = meanings[letter - letters];
    ++*cursor;
    return SD_OK;
}

static bool ends_word(char c)
{
    return c == '\0' || c == '#' || isspace((unsigned char)c);
}

static enum sd_status read_word(const char **cursor, struct sd_text *word, struct sd_error *err)
{
    char quote = **cursor;
    if (quote != '"' && quote != '\'') {
        while (!ends_word(**cursor))
            sd_text_bytes(word, (*cursor)++, 1);
        return SD_OK;
    }
    for (++*cursor; **cursor != quote;) {
        char byte = *(*cursor)++;
        if (byte == '\0')
            return sd_fail(err, SD_EINPUT, "the quote %c is never closed", quote);
        if (byte == '\\' && quote == '"')
            SD_TRY(sd_read_escape(cursor, &byte, err));
        sd_text_bytes(word, &byte, 1);
    }
    if (!ends_word(*++*cursor))
        return sd_fail(err, SD_EINPUT, "a space must follow the closing quote");
    return SD_OK;
}

enum sd_status sd_split_words(const char *line, struct sd_arena *arena, struct sd_words *words,
                              struct sd_error *err)
{
    words->count = 0;
    for (;;) {
        while (isspace((unsigned char)*line))
            line++;
        if (*line == '\0' || *line == '#')
            return SD_OK;
        struct sd_text word = {0};
        enum sd_status status = read_word(&line, &word, err);
        SD_PUSH(*words, sd_text_finish(&word, arena));
        SD_TRY(status);
    }
}

/* Returns 0 or an errno value, and closes the descriptor. */
static int write_and_close(int descriptor, const char *bytes, size_t size)
{
    int failure = 0;
    while (size > 0 && !failure) {
        ssize_t written = write(descriptor, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
        } else if (errno != EINTR) {
            failure = errno;
        }
    }
    if (!failure && fsync(descriptor) != 0 && errno != EINVAL)
        failure = errno;
    if (close(descriptor) != 0 && !failure)
        failure = errno;
    return failure;
}

static int replace_file(const char *path, const void *data, size_t size)
{
    struct sd_text temporary = {0};
    sd_text_add(&temporary, "%s.XXXXXX", path);
    int descriptor = mkstemp(temporary.items);
    int failure = descriptor < 0 ? errno : 0;
    if (descriptor >= 0) {
        mode_t mask = umask(0);
        umask(mask);
        fchmod(descriptor, 0666 & ~mask);
        failure = write_and_close(descriptor, data, size);
        if (!failure && rename(temporary.items, path) != 0)
            failure = errno;
        if (failure)
            unlink(temporary.items);
    }
    free(temporary.items);
    return failure;
}

enum sd_status sd_write_file(const char *path, const void *data, size_t size, struct sd_error *err)
{
    int failure;
    struct stat existing;
    if (stat(path, &existing) == 0 && !S_ISREG(existing.st_mode)) {
        /* Renaming would replace a device or a pipe instead of writing to it. */
        int descriptor = open(path, O_WRONLY | O_CLOEXEC);
        failure = descriptor < 0 ? errno : write_and_close(descriptor, data, size);
    } else {
        char *resolved = realpath(path, NULL);
        failure = replace_file(resolved ? resolved : path, data, size);
        free(resolved);
    }
    if (failure)
        return sd_fail(err, SD_ESYSTEM, "%s: cannot write: %s", path, strerror(failure));
    return SD_OK;
}

enum sd_status sd_make_folder(const char *path, struct sd_error *err)
{
    char *prefix = sd_strdup(path);
    for (char *slash = strchr(prefix, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        mkdir(prefix, 0777);
        *slash = '/';
    }
    free(prefix);
    struct stat folder;
    int failure = mkdir(path, 0777) == 0 ? 0 : errno;
    if (failure == EEXIST)
        failure = stat(path, &folder) == 0 && S_ISDIR(folder.st_mode) ? 0 : ENOTDIR;
    if (failure)
        return sd_fail(err, SD_ESYSTEM, "%s: cannot create the folder: %s", path,
                       strerror(failure));
    return SD_OK;
}

void sd_list_folder(const char *path, const char *suffix, struct sd_arena *arena,
                    struct sd_words *names)
{
    struct dirent **entries;
    int count = scandir(path, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        const char *name = entries[i]->d_name;
        if (name[0] != '.' && sd_ends_with(name, suffix))
            SD_PUSH(*names, sd_arena_substring(arena, name, strlen(name) - strlen(suffix)));
        free(entries[i]);
    }
    if (count >= 0)
        free(entries);
}

char *sd_make_temporary_folder(struct sd_arena *arena, struct sd_error *err)
{
    const char *parent = getenv("TMPDIR");
    char *folder = sd_arena_format(arena, "%s/sundew-XXXXXX", parent && *parent ? parent : "/tmp");
    if (mkdtemp(folder))
        return folder;
    sd_error_set(err, "cannot create %s: %s", folder, strerror(errno));
    return NULL;
}

static void remove_tree(int parent, const char *name)
{
    if (unlinkat(parent, name, 0) == 0 || errno != EISDIR)
        return;
    fchmodat(parent, name, 0700, 0);
    DIR *directory = fdopendir(openat(parent, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            remove_tree(dirfd(directory), entry->d_name);
    }
    if (directory)
        closedir(directory);
    unlinkat(parent, name, AT_REMOVEDIR);
}

void sd_remove_folder(const char *path)
{
    remove_tree(AT_FDCWD, path);
}

enum sd_status sd_make_writable_folder(const char *path, struct sd_error *err)
{
    SD_TRY(sd_make_folder(path, err));
    if (access(path, W_OK | X_OK) != 0)
        return sd_fail(err, SD_ESYSTEM, "cannot write in %s: %s", path, strerror(errno));
    return SD_OK;
}

enum sd_status sd_cache_folder(const char *name, struct sd_arena *arena, const char **path,
                               struct sd_error *err)
{
    const char *cache = getenv("XDG_CACHE_HOME");
    const char *home = getenv("HOME");
    if (cache && *cache == '/')
        *path = sd_arena_format(arena, "%s/sundew/%s", cache, name);
    else if (home && *home)
        *path = sd_arena_format(arena, "%s/.cache/sundew/%s", home, name);
    else
        return sd_fail(err, SD_EINPUT, "there is no folder for a cache; set XDG_CACHE_HOME");
    enum sd_status status = sd_make_folder(*path, err);
    if (status != SD_OK)
        sd_error_set(err, "%.900s; XDG_CACHE_HOME names another folder for the cache",
                     sd_arena_string(arena, err->message));
    return status;
}

bool sd_is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}
