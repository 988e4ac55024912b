/* sim/libc/math.c: math.h for ports. Each function is the host's, and passes its errno on. */
#include "sim/machine/imports.h"

#include <errno.h>
#include <math.h>

/* clang-format off */
#define EACH_FUNCTION(each)                                                                        \
    each(UNARY, acos) each(UNARY, acosh) each(UNARY, asin) each(UNARY, asinh) each(UNARY, atan)    \
    each(UNARY, atanh) each(UNARY, cbrt) each(UNARY, ceil) each(UNARY, cos) each(UNARY, cosh)      \
    each(UNARY, erf) each(UNARY, erfc) each(UNARY, exp) each(UNARY, exp2) each(UNARY, exp10)       \
    each(UNARY, expm1) each(UNARY, fabs) each(UNARY, floor) each(UNARY, log) each(UNARY, log10)    \
    each(UNARY, log1p) each(UNARY, log2) each(UNARY, logb) each(UNARY, nearbyint)                  \
    each(UNARY, rint) each(UNARY, round) each(UNARY, sin) each(UNARY, sinh) each(UNARY, sqrt)      \
    each(UNARY, tan) each(UNARY, tanh) each(UNARY, tgamma) each(UNARY, trunc) each(UNARY, ilogb)   \
    each(UNARY, lrint) each(UNARY, llrint) each(UNARY, lround) each(UNARY, llround)                \
    each(BINARY, atan2) each(BINARY, copysign) each(BINARY, fdim) each(BINARY, fmax)               \
    each(BINARY, fmin) each(BINARY, fmod) each(BINARY, hypot) each(BINARY, nextafter)              \
    each(BINARY, pow) each(BINARY, remainder) each(TERNARY, fma) each(SCALING, ldexp)              \
    each(SCALING, scalbn) each(WITH_EXPONENT, frexp) each(WITH_WHOLE, modf) each(BOTH, sincos)
/* clang-format on */

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are types. */
#define PASS_ERRNO(call)                                                                           \
    errno = 0;                                                                                     \
    __typeof__(call) result = call;                                                                \
    if (errno)                                                                                     \
        sd_port_set_errno(errno);                                                                  \
    return result

#define UNARY(name, type)                                                                          \
    static __typeof__(name((type)0)) port_##name(type x)                                           \
    {                                                                                              \
        PASS_ERRNO(name(x));                                                                       \
    }
#define BINARY(name, type)                                                                         \
    static type port_##name(type x, type y)                                                        \
    {                                                                                              \
        PASS_ERRNO(name(x, y));                                                                    \
    }
#define TERNARY(name, type)                                                                        \
    static type port_##name(type x, type y, type z)                                                \
    {                                                                                              \
        PASS_ERRNO(name(x, y, z));                                                                 \
    }
#define SCALING(name, type)                                                                        \
    static type port_##name(type x, int exponent)                                                  \
    {                                                                                              \
        PASS_ERRNO(name(x, exponent));                                                             \
    }
#define SPLITTING(name, type, part_type)                                                           \
    static type port_##name(type x, part_type *destination)                                        \
    {                                                                                              \
        part_type part = 0;                                                                        \
        type rest = name(x, &part);                                                                \
        sd_port_store(destination, &part, sizeof part);                                            \
        return rest;                                                                               \
    }
#define WITH_EXPONENT(name, type) SPLITTING(name, type, int)
#define WITH_WHOLE(name, type) SPLITTING(name, type, type)
#define BOTH(name, type)                                                                           \
    static void port_##name(type x, type *sine, type *cosine)                                      \
    {                                                                                              \
        type results[2] = {0};                                                                     \
        name(x, &results[0], &results[1]);                                                         \
        sd_port_store(sine, &results[0], sizeof *results);                                         \
        sd_port_store(cosine, &results[1], sizeof *results);                                       \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define DEFINE(shape, name) shape(name, double) shape(name##f, float) shape(name##l, long double)
EACH_FUNCTION(DEFINE)

#define LIST(shape, name)                                                                          \
    SD_IMPORT(#name, port_##name), SD_IMPORT(#name "f", port_##name##f),                           \
        SD_IMPORT(#name "l", port_##name##l),
const struct sd_import sd_math_imports[] = {EACH_FUNCTION(LIST){0}};
