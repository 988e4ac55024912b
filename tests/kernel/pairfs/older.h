/* Stands for a name that the kernel has dropped since the module was written. */
#define dax_of_disk(disk) fs_dax_get_by_bdev(disk, &(u64){0}, NULL, NULL)
