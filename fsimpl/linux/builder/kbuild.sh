# shellcheck shell=bash disable=SC2034,SC2154 # The parts of build-port share their variables.
# Configures and compiles the kernel, with its own Kbuild.

jobs=$(nproc)

# Nothing of the user's environment reaches Kbuild, and nothing of this machine reaches the port.
# shellcheck disable=SC2016 # The variable is make's.
kbuild() {
    env -i PATH="$tree/arch/sundew:$PATH" LC_ALL=C TMPDIR="$tree/objects/tmp" SUNDEW="$SUNDEW" \
        SUNDEW_CLANG="${SUNDEW_CLANG:-clang}" SUNDEW_MODULE="$module_folder" \
        SUNDEW_MACHINE="$kernel" \
        KBUILD_BUILD_USER=sundew KBUILD_BUILD_HOST=sundew KBUILD_BUILD_VERSION=1 \
        KBUILD_BUILD_TIMESTAMP='Thu Jan 1 00:00:00 UTC 1970' \
        make -j"$jobs" --no-print-directory -C "$tree" O="$tree/objects" ARCH=sundew CC=kernel-cc \
        HOSTCC="${SUNDEW_CLANG:-clang}" CLANG_TARGET_FLAGS=x86_64-linux-gnu \
        CFLAGS_slub.o='-include $(srctree)/arch/sundew/fallible-slab.h' \
        CFLAGS_sysfs.o='-include $(srctree)/arch/sundew/no-proc.h' "$@"
}

fail_with_log() {
    head -n 60 "$tree/objects/log" >&2
    fail "$1; the whole log is $tree/objects/log"
}

# Prints the settings of a user's file, one a line.
read_config() {
    local line number=0
    while IFS= read -r line || [[ $line ]]; do
        ((++number))
        line=${line#$'\xef\xbb\xbf'}
        if [[ $line =~ ^[[:space:]]*#\ *(CONFIG_[A-Za-z0-9_]+)\ is\ not\ set ]]; then
            echo "${BASH_REMATCH[1]}=n"
        elif [[ $line =~ ^[[:space:]]*(CONFIG_[A-Za-z0-9_]+)\ *=\ *(.*[^[:space:]]) ]]; then
            echo "${BASH_REMATCH[1]}=${BASH_REMATCH[2]}" | sed -E 's/=[mMY]$/=y/; s/=N$/=n/'
        elif [[ ! $line =~ ^[[:space:]]*(#|$) ]]; then
            fail "$1:$number: expected a line such as CONFIG_JBD2_DEBUG=y"
        fi
    done <"$1"
}

# Kconfig drops what it cannot grant, and says nothing.
check_config() {
    local setting
    for setting in ${config_text:+"${config_lines[@]}"}; do
        if [[ $setting == *=n ]]; then
            ! grep -q "^${setting%n}" "$tree/objects/.config"
        else
            grep -qxF -- "$setting" "$tree/objects/.config"
        fi || fail "$config: $setting does not hold; Linux $release lacks it, or what it depends on"
    done
}

machine_config() {
    [[ ! $kernel ]] || cat "$here/arch/machines/$kernel/config"
}

# Without --config, one configuration has every file system, so that they share their objects.
configure() {
    local wanted=$tree/objects/wanted.config own=$here/filesystems/$fs.config
    mapfile -t config_lines <<<"${config_text-}"
    {
        cat "$here/kernel.config"
        [[ $config ]] || cat "$here"/filesystems/*.config
        [[ ! $config || ! -f $own ]] || cat "$own"
        machine_config
        printf '%s\n' "${config_lines[@]}"
    } | update "$wanted"
    if [[ ! $wanted.done -nt $wanted || $(<"$wanted.done") != "$release" ]] ||
        [[ $(find "$tree/arch/sundew" -name Kconfig -newer "$wanted.done") ]]; then
        note "configuring Linux $release"
        kbuild -s KCONFIG_ALLCONFIG="$wanted" allnoconfig >"$tree/objects/log" 2>&1 ||
            fail_with_log "Linux $release cannot be configured"
        echo "$release" >"$wanted.done"
    fi
    check_config
}

# Prints assignments that make Kbuild pass over the folders which this port does not need. Of a
# file system that a module replaces, that is its own folder: the first option of its file.
leave_out_others() {
    local own=$here/filesystems/$fs.config
    [[ -f $own ]] || own=/dev/null
    [[ $config ]] || grep -h '=y$' "$here"/filesystems/*.config |
        grep -vxFf <(cat "$own" && machine_config) | sed 's/y$//'
    [[ ! $module ]] || sed -n '/=y$/{s/y$//p;q}' "$own"
}

# A build that was killed may have left half an archive, half a list of dependencies or an empty
# table. Kbuild makes again whatever is missing, or lacks its .cmd file.
mend_since() {
    local list
    find "$tree/objects" -newer "$1" \( -name '*.a' -o -name '*.[ch]' -empty \) \
        ! -path '*/include/config/*' -delete
    while read -r list; do
        [[ $(tail -c 2 "$list" | tr '\n' N) == [^\\]N ]] || rm "$list"
    done < <(find "$tree/objects" -newer "$1" -name '.*.cmd')
}

files_of() {
    if [[ -f $1 ]]; then
        sed -n 's/^# About \([0-9]*\) files.*/\1/p' "$1"
    else
        echo 0
    fi
}

# Reads Kbuild's lines. The number of files is known only roughly.
show_progress() {
    local verb file bar shared total count
    shared=$(files_of "$here/kernel.config")
    total=$((shared + $(files_of "$here/filesystems/$fs.config")))
    count=$(find "$tree/objects" -name '*.o' 2>/dev/null | wc -l) || true
    ((count < shared)) || count=$shared
    while read -r verb file; do
        [[ $verb == CC && $file == *.o ]] || continue
        [[ ${bar+set} ]] || note "compiling Linux $release for $fs, in $tree"
        ((++count < total)) || total=$((count + 1))
        printf -v bar '%*s' $((30 * count / total)) ''
        [[ ! -t 2 ]] ||
            printf '\r[%-30s] %2d%% %.40s\033[K' "${bar// /#}" $((100 * count / total)) "$file" >&2
    done
    [[ ! -t 2 ]] || printf '\r\033[K' >&2
}

compile() {
    local marker=$tree/objects/unfinished others
    [[ ! -e $marker ]] || mend_since "$marker"
    touch "$marker"
    mapfile -t others < <(leave_out_others)
    if ! kbuild "${others[@]}" ./ 2>"$tree/objects/log" | show_progress; then
        fail_with_log "$source does not compile"
    fi
    rm "$marker"
}
