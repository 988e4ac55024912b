/* sim/compile/store_order.h: compares how two compilations of one source merged and moved its
 * stores. */
#ifndef SD_SIM_COMPILE_STORE_ORDER_H
#define SD_SIM_COMPILE_STORE_ORDER_H

#include <stdbool.h>

/* True if, outside the stack, both assemblies have the same store instructions for each source
 * location, and the same neighbours among them that go against the order of the source. */
bool sd_stores_agree(const char *assembly, const char *other);

#endif
