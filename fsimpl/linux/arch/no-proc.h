/* Goes before each file system's sysfs.c. Without /proc, proc_mkdir returns NULL, which f2fs takes
 * for a lack of memory. Nothing looks into the result, so any other pointer spares us /proc. */
#include <linux/proc_fs.h>

#ifndef CONFIG_PROC_FS
#define proc_mkdir(name, parent) ((struct proc_dir_entry *)ZERO_SIZE_PTR)
#endif
