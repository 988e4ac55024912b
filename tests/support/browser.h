/* tests/support/browser.h: drives a headless Chromium over a pipe, with real keys and clicks. It
 * opens local files only. A script's exception, or a breach of the page's policy, fails the test.
 */
#ifndef SD_TESTS_BROWSER_H
#define SD_TESTS_BROWSER_H

#include "tests/support/program.h"

/* A test has one browser at a time. */
void start_browser(void);
void stop_browser(void);

/* A command of the DevTools protocol, with its parameters as JSON. */
void tell_browser(const char *method, const char *parameters);

void resize_window(int width, int height);

/* `path` is relative to the test's folder, and may end in #FRAGMENT. */
void open_page(const char *path);

/* The value of a JavaScript expression, as text. */
const char *evaluate(const char *expression, ...) __attribute__((__format__(printf, 1, 2)));

/* The text that the first match shows, or "(none)". */
const char *shown_text(const char *selector);
long count_of(const char *selector);

/* Keys as KeyboardEvent names them, with blanks between. */
void press(const char *keys);

/* In the middle of the first match, after scrolling to it. */
void click(const char *selector);
void turn_wheel(const char *selector, int pixels);

#endif
