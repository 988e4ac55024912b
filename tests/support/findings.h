/* tests/support/findings.h: made-up findings of any size, whose every text holds markup. They lie
 * in the test's arena. */
#ifndef SD_TESTS_FINDINGS_H
#define SD_TESTS_FINDINGS_H

#include "oracle/report.h"
#include "tests/support/test.h"

/* It would end a script or a comment, and run if it were taken for HTML. */
#define MARKUP "</script><!--<img src=x onerror=alert(1)>&amp;"

/* The test's folder gets this file. Line N holds "cells[N] = 1;", and markup. */
#define MADE_UP_FILE "<img src=x onerror=alert(1)>&.c"

/* One call, and then a crash. Event N has line N % 100 + 1. Every fourth is a fence, which makes
 * the three stores before it durable. Of the stores whose number is 1 more than a multiple of
 * `culprit_period`, the last is lost and the others come too early. Recovery loads the lost one. */
struct sd_finding made_up_finding(size_t events, size_t culprit_period);

/* Finding N has the summary "failure N." and markup. Every second is a leak, and every fifth is
 * accepted. Free it. */
struct sd_report made_up_report(size_t findings, size_t events, size_t culprit_period);

#endif
