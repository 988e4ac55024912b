/* What the examples of Debian's libpmemobj-dev expect of a header that the package leaves out. */
#ifndef EX_COMMON_H
#define EX_COMMON_H

#include <stdint.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define CREATE_MODE_RW (S_IRUSR | S_IWUSR)
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define file_exists(path) access((path), F_OK)
#define find_last_set_64(number) (63 - __builtin_clzll(number))

#endif
