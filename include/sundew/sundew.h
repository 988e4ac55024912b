/* sundew/sundew.h: everything that a port is written against. */
#ifndef SUNDEW_SUNDEW_H
#define SUNDEW_SUNDEW_H

#include <sundew/checksum.h>
#include <sundew/contexts.h>
#include <sundew/device.h>
#include <sundew/errors.h>
#include <sundew/kv.h>
#include <sundew/pm.h>
#include <sundew/port.h>
#include <sundew/runtime.h>
#include <sundew/threads.h>
#include <sundew/unit.h>

#endif
