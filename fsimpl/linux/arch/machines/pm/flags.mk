# Before 6.3, an architecture must announce that its page tables have this bit.
KBUILD_CPPFLAGS += $(if $(filter 1 2,$(PATCHLEVEL)),-D__HAVE_ARCH_PTE_SWP_EXCLUSIVE)
