/* cli/pasted.h: catches what a word processor or a web page did to a command line. */
#ifndef SD_CLI_PASTED_H
#define SD_CLI_PASTED_H

#include "base/text.h"

/* Refuses a word that begins with a typographic dash or quote, or that a shell would have split or
 * trimmed had its spaces been plain. The name of a file that exists is always right. */
enum sd_status check_pasted(const char *word, struct sd_error *err);

/* Names an odd character in a word that the message quotes. */
void explain_pasted(const struct sd_words *words, struct sd_error *err);

#endif
