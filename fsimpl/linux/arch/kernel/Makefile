obj-y += allocations.o blame.o disk.o files.o log.o process.o setup.o slab.o time.o
obj-y += formats.o labels.o labels-btrfs.o labels-ext.o labels-f2fs.o
CFLAGS_formats.o += -I$(srctree)/fs -Xclang -debug-info-kind=standalone
always-y += vmlinux.lds
obj-$(CONFIG_SUNDEW_VMAP) += vmap.o
obj-$(CONFIG_MTD) += flash.o
obj-$(CONFIG_MTD_UBI) += ubi.o
obj-y += $(if $(CONFIG_SUNDEW_THREADS),,switch.o)
