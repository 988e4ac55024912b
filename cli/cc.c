#include "cli/cli.h"

#include "sim/compile/compile.h"

enum sd_status command_cc(struct invocation *run, struct sd_error *err)
{
    return sd_compile(&run->words, run->home, err);
}
