/* sim/libc/cxx.c: what C++ without exceptions asks of its run-time library, by the names of the
 * Itanium ABI. fsimpl/sync/statics.c has the rest. */
#include "sim/machine/imports.h"
#include "sim/machine/injection.h"
#include "sim/machine/memory.h"

static void *new_aligned(size_t size, size_t alignment)
{
    return sd_port_aligned_alloc(alignment, size);
}

static void *try_new_aligned(size_t size, size_t alignment)
{
    return sd_inject(SD_FAILED_ALLOCATION) ? NULL : new_aligned(size, alignment);
}

static _Noreturn void call_pure_virtual(void)
{
    sd_run_fault(SD_FAULT_CRASH, "a call to a pure virtual or deleted function");
}

static _Noreturn void terminate(void)
{
    sd_run_fault(SD_FAULT_CRASH, "a call to std::terminate");
}

/* The templates of libstdc++ call these where they would throw. Nothing could catch it. */
static _Noreturn void throw_plain(void)
{
    sd_run_fault(SD_FAULT_CRASH, "the C++ library throws an exception");
}

static _Noreturn void throw_with_text(const char *text)
{
    sd_run_fault(SD_FAULT_CRASH, "the C++ library throws an exception: %.*s",
                 (int)sd_memory_inspect_string(text, 200), text);
}

/* An operator and its form for arrays. Further arguments are ignored. */
#define NEW(arguments, function)                                                                   \
    SD_IMPORT("_Znwm" arguments, function), SD_IMPORT("_Znam" arguments, function)
#define DELETE(arguments)                                                                          \
    SD_IMPORT("_ZdlPv" arguments, sd_port_free), SD_IMPORT("_ZdaPv" arguments, sd_port_free)

const struct sd_import sd_cxx_imports[] = {
    NEW("", sd_port_malloc),
    NEW("RKSt9nothrow_t", sd_port_try_malloc),
    NEW("St11align_val_t", new_aligned),
    NEW("St11align_val_tRKSt9nothrow_t", try_new_aligned),
    DELETE(""),
    DELETE("m"),
    DELETE("RKSt9nothrow_t"),
    DELETE("St11align_val_t"),
    DELETE("mSt11align_val_t"),
    DELETE("St11align_val_tRKSt9nothrow_t"),
    {"_ZSt7nothrow", NULL, &SD_LIBRARY->streams[0]}, /* It is empty, so any address will do. */
    SD_IMPORT("__cxa_pure_virtual", call_pure_virtual),
    SD_IMPORT("__cxa_deleted_virtual", call_pure_virtual),
    SD_IMPORT("_ZSt9terminatev", terminate),
    SD_IMPORT("_ZSt17__throw_bad_allocv", throw_plain),
    SD_IMPORT("_ZSt25__throw_bad_function_callv", throw_plain),
    SD_IMPORT("_ZSt28__throw_bad_array_new_lengthv", throw_plain),
    SD_IMPORT("_ZSt20__throw_system_errori", throw_plain),
    SD_IMPORT("_ZSt19__throw_logic_errorPKc", throw_with_text),
    SD_IMPORT("_ZSt20__throw_length_errorPKc", throw_with_text),
    SD_IMPORT("_ZSt20__throw_out_of_rangePKc", throw_with_text),
    SD_IMPORT("_ZSt24__throw_invalid_argumentPKc", throw_with_text),
    SD_IMPORT("_ZSt24__throw_out_of_range_fmtPKcz", throw_with_text),
    {0},
};
