# shellcheck shell=bash disable=SC2034,SC2154 # The parts of build-port share their variables.
# The cache, and what all parts use.
#
#     sources/NAME-KEY/   an unpacked tarball
#     trees/KEY/          links to one source, a copy of arch/, and in objects/ what Kbuild makes
#     trees/KEY/ports/    FS-KEY.so, where the key covers every file of this folder
#
# What others read appears by a rename. Whoever writes holds the lock beside the folder.

# Sundew reports what its builder printed. Descriptor 3 leads there from a substitution too.
exec 3>&1
fail() {
    printf '%s\n' "$*" >&3
    exit 2
}

note() {
    printf '%s\n' "$*" >&2
}

# 128 bits of standard input.
digest() {
    sha256sum | cut -c 1-32
}

open_cache() {
    cache=${XDG_CACHE_HOME-}
    [[ $cache == /* ]] || cache=${HOME:+$HOME/.cache}
    [[ $cache ]] || fail "there is no folder for a cache; set XDG_CACHE_HOME"
    cache+=/sundew/linux
    mkdir -p -- "$cache/sources" "$cache/trees" ||
        fail "cannot make the cache; name another folder in XDG_CACHE_HOME"
    cache=$(readlink -f -- "$cache")
    [[ $cache != *[[:space:]:\#\$%\'\"]* ]] ||
        fail "Kbuild cannot work in a path like '$cache'; name a plainer one in XDG_CACHE_HOME"
}

# Held until this shell, and all that it has started, have ended.
lock() {
    local descriptor
    exec {descriptor}>"$1" || fail "cannot write to the cache; name another folder in XDG_CACHE_HOME"
    flock -n "$descriptor" && return
    note "waiting for another build of this kernel"
    flock "$descriptor"
}

# Each argument is PROGRAM:PACKAGE.
require() {
    local need programs=() packages=()
    for need; do
        command -v "${need%:*}" >/dev/null && continue
        programs+=("${need%:*}")
        packages+=("${need##*:}")
    done
    ((${#programs[@]} == 0)) ||
        fail "building Linux needs ${programs[*]}; run: sudo apt-get install ${packages[*]}"
}

require_tools() {
    require make:make flex:flex bison:bison bc:bc ld:binutils xz:xz-utils flock:util-linux
}

# Objects are shared by all file systems, and by all Sundews whose compiler emits the same. Kbuild
# sees a change to a header, but not a new one that hides a generic one, hence their names.
choose_tree() {
    require "${SUNDEW_CLANG:-clang}:clang"
    [[ ! $config ]] || config_text=$(read_config "$config")
    tree=$cache/trees/$({
        printf '%s\n' "$source_identity" "${config:+$fs $config_text}"
        cat "$SUNDEW_HOME/compiler-id" "$here/arch/kernel-cc"
        "${SUNDEW_CLANG:-clang}" --version | sed 1q
        (cd "$here/arch" && find include -type f | sort)
        [[ ! $kernel ]] ||
            (cd "$here/arch" && echo "$kernel" && find . -path "./machines/$kernel/include/*" | sort)
    } | digest)
    variant=$fs${module:+-$(module_identity | digest)}
    port_name=$variant${machine:++$machine}
    port=$tree/ports/$port_name-$({
        (cd "$here" && find . -type f -print0 | sort -z | xargs -0 sha256sum)
        cat "$SUNDEW_HOME"/include/sundew/*.h
        printf '%s\n' "${declared[@]}"
    } | digest).so
}

# Only Kbuild knows whether a folder has changed.
is_up_to_date() {
    [[ -f $port && ! -d $source && ! $module ]]
}
