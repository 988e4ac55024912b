# Some generic code picks x86 assembly by the compiler's macros, not by the configuration.
KBUILD_CPPFLAGS += -U__x86_64__ -U__x86_64

# A vector load would inspect bytes that the source never looks at.
KBUILD_CFLAGS += -mno-sse -mno-mmx

# `sundew cc` appends -g, which only the front end's own flag overrides. Types double the build time.
KBUILD_CFLAGS += -Xclang -debug-info-kind=line-tables-only

# Forced inlining makes these few files the slowest to compile.
KBUILD_CPPFLAGS += -DZSTD_NO_INLINE=1

# `sundew linux --module` puts a folder here.
core-y += $(if $(SUNDEW_MODULE),$(SUNDEW_MODULE)/)

# A machine other than the plain one. Its headers come first, and extend ours by #include_next.
ifneq ($(SUNDEW_MACHINE),)
LINUXINCLUDE := -I$(srctree)/arch/sundew/machines/$(SUNDEW_MACHINE)/include $(LINUXINCLUDE)
-include $(srctree)/arch/sundew/machines/$(SUNDEW_MACHINE)/flags.mk
endif
