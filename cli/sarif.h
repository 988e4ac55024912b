/* cli/sarif.h: what --sarif needs of a run besides its report. */
#ifndef SD_CLI_SARIF_H
#define SD_CLI_SARIF_H

#include "cli/cli.h"

/* `mutants` may be NULL. */
void sarif_text(struct sd_text *text, struct invocation *run, const struct sd_mutants *mutants);

#endif
