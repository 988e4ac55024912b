# shellcheck shell=bash disable=SC2034,SC2154 # The parts of build-port share their variables.
# Joins the kernel and the port's entries.

# The architecture intercepts a function of the kernel by defining __wrap_NAME.
link_kernel() {
    local wraps
    mapfile -t wraps < <(nm --defined-only arch/sundew/built-in.a | sed -n 's/.* __wrap_/--wrap=/p')
    ld -r -T arch/sundew/kernel/vmlinux.lds "${wraps[@]}" -o kernel.o \
        --whole-archive built-in.a --no-whole-archive lib/lib.a
}

link_entries_and_kernel() {
    local own=$here/filesystems/$fs.c flash=() extras=()
    [[ ! $machine ]] || extras=(-D"LINUX_MACHINE_${machine^^}" "$here/arch/machines/$machine"/port/*.c)
    ! grep -qsx CONFIG_MTD=y "$here/filesystems/$fs.config" || flash=("$here"/port/flash/*.c)
    [[ -f $own ]] || own=$here/filesystems/other.c
    "$SUNDEW" cc --library -O2 -D_GNU_SOURCE -I"$here" -DLINUX_TYPE="\"$fs\"" \
        -DLINUX_RELEASE="\"$release\"" -DLINUX_SERIES="\"${release%.*}\"" \
        ${module:+-DLINUX_MODULE} "${declared[@]}" \
        "$here"/port/*.c "${flash[@]}" "$own" "${extras[@]}" kernel.o -o port.so
}

link_port() {
    # Kbuild makes the top archive anew whenever any object or any list of them has changed.
    [[ ! $port -nt $tree/objects/built-in.a || ! $port -nt $tree/objects/lib/lib.a ]] || return 0
    (cd "$tree/objects" && link_kernel && link_entries_and_kernel) >"$tree/objects/log" 2>&1 ||
        fail_with_log "$fs does not link"
    rm "$tree/objects/kernel.o"
    mv "$tree/objects/port.so" "$port"
    # A run that has just been told of an older one has yet to read it.
    find "$tree/ports" -name "$port_name-????????????????????????????????.so" \
        ! -path "$port" -mmin +60 -delete
}
