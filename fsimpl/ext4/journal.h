/* fsimpl/ext4/journal.h: what the running transaction and its commit share. */
#ifndef FSIMPL_EXT4_JOURNAL_H
#define FSIMPL_EXT4_JOURNAL_H

#include "ext4.h"

struct transaction {
    uint32_t sequence;
    struct buffer **buffers;
    uint32_t count;
    uint32_t *revoked;
    uint32_t revoked_count;
};

/* ---- commit.c. It needs no lock: it changes only while no handle is open. ---- */

uint32_t commit_limit(void); /* The most buffers in a transaction. */
bool commit_has_copy(const struct buffer *buffer);
void commit_write(const struct transaction *transaction); /* It is not empty. */
uint32_t commit_checkpoint(void); /* Only right after a commit. Returns the next sequence number. */

#endif
