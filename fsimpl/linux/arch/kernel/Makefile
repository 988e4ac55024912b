obj-y += blame.o disk.o files.o log.o process.o setup.o slab.o time.o
always-y += vmlinux.lds
