#include "cli/cli.h"

#include "sim/compile/compile.h"

#include <stdio.h>

enum sd_status command_cc(struct invocation *run, struct sd_error *err)
{
    struct sd_text refusals = {0};
    enum sd_status status = sd_compile(&run->words, run->home, &refusals, err);
    fputs(sd_text_string(&refusals), stderr);
    free(refusals.items);
    return status;
}
