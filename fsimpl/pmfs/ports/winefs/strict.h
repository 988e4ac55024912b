/* fsimpl/pmfs/ports/winefs/strict.h: WineFS's atomic overwrite. */
#ifndef FSIMPL_PMFS_WINEFS_STRICT_H
#define FSIMPL_PMFS_WINEFS_STRICT_H

#include "../../design.h"

/* Writes a range that starts within the file. */
int64_t strict_overwrite(struct vfs_inode *cached, const void *data, size_t size, uint64_t offset);

#endif
