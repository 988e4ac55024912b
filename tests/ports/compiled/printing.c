/* Formats text in many ways. Under `sundew cc` it expects the text that the C library gave when
 * another compiler made a program of this. */
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

static char text[4096];
static size_t length;

#define ADD(...) (length += (size_t)snprintf(text + length, sizeof text - length, __VA_ARGS__))

static void format_all(void)
{
    int count = 0;
    signed char counts[2] = {0, 9};
    ADD("%Lf %Lg %.2Le %f|", 1.5L, 1e-4000L, 2.25L, 0.5);
    ADD("%ls %.2ls %5lc %S %C|", L"wide", L"wide", L'x', L"old", L'y');
    errno = ENOSPC;
    ADD("%m %.2m %d|", 7);
    ADD("%2$s %1$d %2$s %4$*3$Lf|", 1, "position", 12, 2.5L);
    /* NOLINTNEXTLINE(clang-diagnostic-format*): clang does not know all of GNU's spellings. */
    ADD("%'d %Id %qd %Zu %hhd %hd %ju|", 1000000, 5, -1LL, sizeof count, 257, 65537, UINTMAX_MAX);
    ADD("%-*d %.*s %+05d %#x %#o %%|", -4, 1, 2, "abc", 3, 255, 8);
    ADD("abc%n%hhn|", &count, counts);
    ADD("%d %d %d %p %c|", count, counts[0], counts[1], NULL, 'c');
    ADD("%d|", snprintf(NULL, 0, "%ls", L"\u00e9"));
}

#ifdef __SUNDEW__
#include "expected.h"
#include "units.h"

static void printing(void *device)
{
    (void)device;
    format_all();
    if (strcmp(text, expected) != 0)
        sundew_error("%s", text);
}
UNIT(printing, 64, accept_anything)
#else
int main(void)
{
    format_all();
    printf("static const char expected[] = \"%s\";\n", text);
    return 0;
}
#endif
