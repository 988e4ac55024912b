obj-y += settings.o
