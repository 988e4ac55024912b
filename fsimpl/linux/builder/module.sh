# shellcheck shell=bash disable=SC2034,SC2154 # The parts of build-port share their variables.
# An out-of-tree module, and the headers that only it sees. Its files are only read.

check_module() {
    local i
    [[ $module || ${#includes[@]} == 0 ]] || fail "--include needs --module"
    [[ $module ]] || return 0
    [[ -f $module/Kbuild || -f $module/Makefile ]] ||
        fail "$module: not a folder with a Kbuild or a Makefile"
    module=$(readlink -f -- "$module")
    for i in "${!includes[@]}"; do
        [[ -r ${includes[i]} ]] || fail "${includes[i]}: no such header or folder, or it cannot be read"
        includes[i]=$(readlink -f -- "${includes[i]}")
        [[ -d ${includes[i]} || ${includes[i]##*/} =~ ^[A-Za-z0-9_.+-]+$ ]] ||
            fail "${includes[i]}: Kbuild cannot pass such a name on; give the header a plainer one"
    done
}

# Kbuild sees a change to a header, but not a new one that hides another, hence their names.
module_identity() {
    local folder
    printf '%s\n' "$module"
    for folder in "$here/arch/compat" "${includes[@]}"; do
        [[ ! -d $folder ]] || (cd "$folder" && find -L . -name '*.h' | sort)
    done
}

# Sets `searched` and `forced` to the compiler's flags. Links spare Kbuild the user's paths.
# shellcheck disable=SC2016 # The variable is make's.
link_includes() {
    local i link
    searched='' forced=''
    for i in "${!includes[@]}"; do
        link=$module_folder/sundew-include-$i
        if [[ -d ${includes[i]} ]]; then
            ln -s "${includes[i]}" "$tree/$link"
            searched+=' -I$(srctree)/'$link
        else
            ln -s "${includes[i]%/*}/" "$tree/$link"
            forced+=' -include $(srctree)/'$link/${includes[i]##*/}
        fi
    done
}

# The module's objects are built in. Its makefile expects `src` to lead to its files. The user's
# headers come before ours, and ours before the kernel's, so each can wrap the next. The variables
# are exported, and so reach the module's subfolders.
lay_out_module() {
    local makefile=Makefile searched forced
    [[ ! -f $module/Kbuild ]] || makefile=Kbuild
    module_folder=modules/$variant
    link_entries "$module" "$tree/$module_folder" Kbuild Makefile
    ln -s "$module/$makefile" "$tree/$module_folder/module.mk"
    link_includes
    update "$tree/$module_folder/Kbuild" <<KBUILD
LINUXINCLUDE :=$searched -I\$(srctree)/arch/sundew/compat \$(LINUXINCLUDE)
KBUILD_CFLAGS +=$forced
kbuild-src := \$(src)
src := \$(srctree)/$module_folder
include \$(src)/module.mk
src := \$(kbuild-src)
obj-y += \$(or \$(obj-m),\$(obj-))
obj-m :=
KBUILD
}
