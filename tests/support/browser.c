#include "tests/support/browser.h"

#include "base/path.h"

#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    COMMAND_PIPE = 3, /* As --remote-debugging-pipe has them. */
    REPLY_PIPE = 4,
    SPARE_DESCRIPTOR = 10
};

static struct {
    pid_t process;
    FILE *commands;
    FILE *replies;
    const char *session;
    int last_id;
    bool has_loaded;
} browser;

static json_t *receive(void)
{
    char *bytes = NULL;
    size_t size = 0;
    ck_assert_msg(getdelim(&bytes, &size, '\0', browser.replies) > 0, "Chromium has ended: %.2000s",
                  read_text("chromium.log"));
    json_t *message = json_loads(bytes, 0, NULL);
    const char *method = json_string_value(json_object_get(message, "method"));
    method = method ? method : "";
    browser.has_loaded |= strcmp(method, "Page.loadEventFired") == 0;
    bool is_complaint =
        strcmp(method, "Log.entryAdded") == 0 && strstr(bytes, "\"level\":\"error\"");
    ck_assert_msg(!is_complaint && strcmp(method, "Runtime.exceptionThrown") != 0 &&
                      strcmp(method, "Page.javascriptDialogOpening") != 0,
                  "%.2000s", bytes);
    free(bytes);
    return message;
}

/* Takes over the parameters. Returns the text at `path` in the reply, unless that is NULL. */
static const char *ask(const char *method, json_t *parameters, const char *path)
{
    ck_assert_ptr_nonnull(parameters);
    json_t *message = json_pack("{s:i, s:s, s:o, s:s*}", "id", ++browser.last_id, "method", method,
                                "params", parameters, "sessionId", browser.session);
    ck_assert(json_dumpf(message, browser.commands, 0) == 0 && fputc('\0', browser.commands) == 0 &&
              fflush(browser.commands) == 0);
    do {
        json_decref(message);
        message = receive();
    } while (json_integer_value(json_object_get(message, "id")) != browser.last_id);
    json_t *result = json_object_get(message, "result");
    ck_assert_msg(result && !json_object_get(result, "exceptionDetails"), "%s: %.2000s", method,
                  json_dumps(message, 0));
    const char *text = path ? sd_arena_string(&test_arena, text_of(result, path)) : NULL;
    json_decref(message);
    return text;
}

void tell_browser(const char *method, const char *parameters)
{
    ask(method, json_loads(parameters, 0, NULL), NULL);
}

static _Noreturn void become_browser(int commands, int replies)
{
    commands = fcntl(commands, F_DUPFD_CLOEXEC, SPARE_DESCRIPTOR);
    replies = fcntl(replies, F_DUPFD_CLOEXEC, SPARE_DESCRIPTOR);
    int log = open("chromium.log", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (dup2(log, STDOUT_FILENO) >= 0 && dup2(log, STDERR_FILENO) >= 0 &&
        dup2(commands, COMMAND_PIPE) >= 0 && dup2(replies, REPLY_PIPE) >= 0 &&
        prctl(PR_SET_PDEATHSIG, SIGKILL) == 0)
        execlp("chromium", "chromium", "--headless", "--disable-gpu", "--disable-quic",
               "--no-first-run", "--disable-background-networking", "--disable-component-update",
               "--disable-sync", "--disable-extensions", "--disable-smooth-scrolling",
               "--no-startup-window", "--user-data-dir=profile", "--remote-debugging-pipe",
               geteuid() == 0 ? "--no-sandbox" : NULL, NULL);
    _exit(EXIT_FAILURE);
}

void start_browser(void)
{
    int commands[2];
    int replies[2];
    ck_assert(pipe2(commands, O_CLOEXEC) == 0 && pipe2(replies, O_CLOEXEC) == 0);
    browser.process = fork();
    ck_assert_int_ge(browser.process, 0);
    if (browser.process == 0)
        become_browser(commands[0], replies[1]);
    close(commands[0]);
    close(replies[1]);
    browser.commands = fdopen(commands[1], "w");
    browser.replies = fdopen(replies[0], "r");
    const char *target =
        ask("Target.createTarget", json_pack("{s:s}", "url", "about:blank"), "targetId");
    browser.session =
        ask("Target.attachToTarget", json_pack("{s:s, s:b}", "targetId", target, "flatten", true),
            "sessionId");
    tell_browser("Page.enable", "{}");
    tell_browser("Runtime.enable", "{}");
    tell_browser("Log.enable", "{}");
    tell_browser("Emulation.setFocusEmulationEnabled", "{\"enabled\": true}");
    resize_window(1400, 900);
}

void stop_browser(void)
{
    browser.session = NULL;
    tell_browser("Browser.close", "{}");
    ck_assert_int_eq(waitpid(browser.process, NULL, 0), browser.process);
    fclose(browser.commands);
    fclose(browser.replies);
}

void resize_window(int width, int height)
{
    ask("Emulation.setDeviceMetricsOverride",
        json_pack("{s:i, s:i, s:i, s:b}", "width", width, "height", height, "deviceScaleFactor", 1,
                  "mobile", false),
        NULL);
}

void open_page(const char *path)
{
    browser.has_loaded = false;
    ask("Page.navigate",
        json_pack("{s:s}", "url",
                  formatted("file://%s/%s", sd_resolve_path(".", &test_arena), path)),
        NULL);
    while (!browser.has_loaded)
        json_decref(receive());
}

const char *evaluate(const char *expression, ...)
{
    char expanded[2048];
    va_list arguments;
    va_start(arguments, expression);
    vsnprintf(expanded, sizeof expanded, expression, arguments);
    va_end(arguments);
    return ask("Runtime.evaluate",
               json_pack("{s:s, s:b}", "expression",
                         formatted("(async () => String(await (%s)))()", expanded), "awaitPromise",
                         true),
               "result.value");
}

const char *shown_text(const char *selector)
{
    return evaluate("document.querySelector('%s')?.innerText ?? '(none)'", selector);
}

long count_of(const char *selector)
{
    return strtol(evaluate("document.querySelectorAll('%s').length", selector), NULL, 10);
}

void press(const char *keys)
{
    for (char *rest = sd_arena_string(&test_arena, keys); rest;) {
        const char *key = strsep(&rest, " ");
        int code = strcmp(key, "Escape") == 0 ? '\033' : 0; /* The browser itself goes by that. */
        ask("Input.dispatchKeyEvent",
            json_pack("{s:s, s:s, s:i, s:s*}", "type", "keyDown", "key", key,
                      "windowsVirtualKeyCode", code, "text", strlen(key) == 1 ? key : NULL),
            NULL);
        ask("Input.dispatchKeyEvent", json_pack("{s:s, s:s}", "type", "keyUp", "key", key), NULL);
    }
}

/* Scroll events and new addresses take effect by then. */
static void await_frames(void)
{
    evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))");
}

/* As members of a JSON object. */
static const char *middle_of(const char *selector)
{
    evaluate("document.querySelector('%s').scrollIntoView({block: 'nearest'})", selector);
    await_frames();
    return evaluate("(box => `\"x\": ${box.x + box.width / 2}, \"y\": ${box.y + box.height / 2}`)"
                    "(document.querySelector('%s').getBoundingClientRect())",
                    selector);
}

void click(const char *selector)
{
    static const char *const types[] = {"mousePressed", "mouseReleased"};
    const char *middle = middle_of(selector);
    for (size_t i = 0; i < SD_COUNT(types); i++)
        tell_browser("Input.dispatchMouseEvent",
                     formatted("{\"type\": \"%s\", %s, \"button\": \"left\", \"clickCount\": 1}",
                               types[i], middle));
    await_frames();
}

void turn_wheel(const char *selector, int pixels)
{
    const char *middle = middle_of(selector);
    evaluate(
        "void (window.scrolled = new Promise(done => document.querySelector('%s').onscrollend = done))",
        selector);
    tell_browser(
        "Input.dispatchMouseEvent",
        formatted("{\"type\": \"mouseWheel\", %s, \"deltaX\": 0, \"deltaY\": %d}", middle, pixels));
    evaluate("window.scrolled");
    await_frames();
}
