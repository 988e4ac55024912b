/* The kernel's log, and what in it is a finding. Messages go straight to Sundew, which keeps them
 * for the trace, so the kernel's own buffer and consoles are never used. */
#include <linux/kernel.h>
#include <linux/printk.h>
#include <linux/string.h>

#include "machine.h"

/* The boot is the same in every run, so only its errors are of interest. */
static int shown_level = LOGLEVEL_ERR;
static bool is_watching;
static const char *error_words;
static const char *const *excuses;
static bool has_met_error;

void machine_note_error(void)
{
    has_met_error = true;
}

bool machine_has_met_error(void)
{
    return has_met_error;
}

void linux_watch_log(int level, const char *words)
{
    shown_level = level;
    error_words = words;
    is_watching = true;
}

void linux_excuse_errors(const char *const *texts)
{
    excuses = texts;
}

static bool is_excused(const char *text)
{
    for (const char *const *excuse = excuses; excuse && *excuse; excuse++) {
        if (strstr(text, *excuse))
            return true;
    }
    return false;
}

static bool is_error(int level, const char *text)
{
    if (level <= LOGLEVEL_ERR)
        return !is_excused(text);
    return level == LOGLEVEL_WARNING && error_words && strstr(text, error_words);
}

/* The level may come from an argument, so it is known only after formatting. */
int __wrap_vprintk(const char *format, va_list arguments)
{
    static char buffer[1024];
    static int level;
    int length = vscnprintf(buffer, sizeof buffer, format, arguments);
    int mark = printk_get_level(buffer);
    const char *text = printk_skip_headers(buffer);

    if (mark != 'c')
        level = mark ? mark - '0' : MESSAGE_LOGLEVEL_DEFAULT;
    if (length > 0 && buffer[length - 1] == '\n')
        buffer[length - 1] = '\0';
    if (level <= shown_level)
        printf("%s\n", text);
    if (is_watching && !has_met_error && is_error(level, text))
        sundew_error("%s", text);
    return length;
}

void machine_report(const char *what, const char *file, int line)
{
    sundew_error("%s at %s:%d", what, file, line);
}

void __noreturn __wrap_panic(const char *format, ...)
{
    static char buffer[1024];
    va_list arguments;

    va_start(arguments, format);
    vscnprintf(buffer, sizeof buffer, format, arguments);
    va_end(arguments);
    sundew_error("panic: %s", strim(buffer));
}
