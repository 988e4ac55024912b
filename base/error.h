/* base/error.h: how library code reports failure. It never prints and never exits. */
#ifndef SD_BASE_ERROR_H
#define SD_BASE_ERROR_H

enum sd_status {
    SD_OK,
    SD_EINPUT,  /* The user's arguments, files or port are wrong. */
    SD_ESYSTEM, /* The operating system refused something. */
    SD_ELIMIT,  /* The work exceeds one of Sundew's stated limits. */
};

struct sd_error {
    char message[1024];
};

void sd_error_set(struct sd_error *err, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Puts "FILE:LINE: ", or "FILE: " for line 0, before the message. */
void sd_error_locate(struct sd_error *err, const char *file, long line);

/* Sets the message and yields `status`. */
#define sd_fail(err, status, ...) (sd_error_set((err), __VA_ARGS__), (enum sd_status)(status))

#define SD_TRY(call)                                                                               \
    do {                                                                                           \
        enum sd_status tried = (call);                                                             \
        if (tried != SD_OK)                                                                        \
            return tried;                                                                          \
    } while (0)

/* The symbolic name of a positive errno value, such as "ENOENT". */
const char *sd_errno_name(int number);

#endif
