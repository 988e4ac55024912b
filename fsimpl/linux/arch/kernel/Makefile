obj-y += allocations.o blame.o disk.o files.o log.o process.o setup.o slab.o time.o
always-y += vmlinux.lds
obj-$(CONFIG_SUNDEW_VMAP) += vmap.o
obj-$(CONFIG_MTD) += flash.o
obj-$(CONFIG_MTD_UBI) += ubi.o
