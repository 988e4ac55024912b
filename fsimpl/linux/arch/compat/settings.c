#include <linux/gfp.h>
#include <linux/init.h>
#include <linux/moduleparam.h>
#include <linux/string.h>

#include "../kernel/host.h"
#include "settings.h"

char linux_module_parameters[sizeof linux_module_parameters];
long linux_best_flush = LINUX_CLWB;

/* Before the module starts. The kernel's command line would do the same, but it passes over a
 * misspelt name, and the run would then check what was not asked for. */
static int __init set_parameters(void)
{
    /* parse_args cuts the text up, and a parameter may keep its piece. */
    char *text = kstrdup(linux_module_parameters, GFP_KERNEL);

    if (parse_args("parameters", text, __start___param, __stop___param - __start___param, S16_MIN,
                   S16_MAX, NULL, NULL))
        sundew_error("the option `parameters` takes words such as MODULE.NAME=VALUE");
    return 0;
}
pure_initcall(set_parameters);
