/* sundew/checksum.h: lets code that checksums torn data be checked in full. Both macros stand at
 * file scope, in any file of the port. */
#ifndef SUNDEW_CHECKSUM_H
#define SUNDEW_CHECKSUM_H

/* Names a checksum function, for --checksum-choices. sundew_crc32c is always one. It must change
 * nothing but its result, which it may store through a pointer, and must not be inlined. */
#define SUNDEW_CHECKSUM(function) SUNDEW_MARK_(sundew_checksum_is_##function)

/* Turns --checksum-choices on for this port. The verdict states what that assumes. */
#define SUNDEW_CHECKSUM_CHOICES SUNDEW_MARK_(sundew_checksum_choices)

#define SUNDEW_MARK_(name) static const char name __asm__(#name) __attribute__((used, retain)) = 1

#endif
