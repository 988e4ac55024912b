/* base/file.h: reading whole files, splitting them into words, and writing them atomically. */
#ifndef SD_BASE_FILE_H
#define SD_BASE_FILE_H

#include "base/text.h"

enum {
    SD_TEXT_LIMIT = 16 << 20, /* Of what people write. */
    SD_FILE_LIMIT = 256 << 20
};

/* Appends the file's bytes. */
enum sd_status sd_read_file(const char *path, struct sd_text *contents, struct sd_error *err);
enum sd_status sd_read_file_up_to(const char *path, size_t limit, struct sd_text *contents,
                                  struct sd_error *err);

/* Enough of a file to tell what it is. */
struct sd_head {
    char bytes[1024 + 1]; /* A NUL follows them. */
    size_t size;
};

/* False, with an empty head, unless it is a regular file that can be read. */
bool sd_read_head(const char *path, struct sd_head *head);

/* Like sd_read_file, but drops a byte-order mark, converts UTF-16, turns every kind of
 * line end into \n and refuses NUL bytes. */
enum sd_status sd_read_text(const char *path, struct sd_arena *arena, char **text,
                            struct sd_error *err);
enum sd_status sd_read_text_up_to(const char *path, size_t limit, struct sd_arena *arena,
                                  char **text, struct sd_error *err);

/* Cuts the next line out of *cursor, in place. NULL at the end. */
char *sd_next_line(char **cursor);

/* Splits a line at blanks, up to a # comment. Double quotes take \", \\, \n, \t and \xNN; single
 * quotes take everything literally. Replaces the contents of `words`. */
enum sd_status sd_split_words(const char *line, struct sd_arena *arena, struct sd_words *words,
                              struct sd_error *err);

/* Reads what follows a backslash within double quotes, and passes it. */
enum sd_status sd_read_escape(const char **cursor, char *byte, struct sd_error *err);

/* Readers see the old file or the whole new one, also after a power cut. */
enum sd_status sd_write_file(const char *path, const void *data, size_t size, struct sd_error *err);

/* Creates the folder and its parents, if they are missing. */
enum sd_status sd_make_folder(const char *path, struct sd_error *err);
enum sd_status sd_make_writable_folder(const char *path, struct sd_error *err);

/* Creates sundew/NAME in the user's cache, which is $XDG_CACHE_HOME or else ~/.cache. */
enum sd_status sd_cache_folder(const char *name, struct sd_arena *arena, const char **path,
                               struct sd_error *err);

bool sd_is_same_file(const char *a, const char *b);

/* With all that it holds. Follows no symlink. */
void sd_remove_folder(const char *path);

/* A new, empty folder under $TMPDIR, or NULL. */
char *sd_make_temporary_folder(struct sd_arena *arena, struct sd_error *err);

/* Appends the sorted names of the folder's files that end in `suffix`, without it. */
void sd_list_folder(const char *path, const char *suffix, struct sd_arena *arena,
                    struct sd_words *names);

#endif
