# shellcheck shell=bash disable=SC2034,SC2154 # The parts of build-port share their variables.
# Finds the kernel's source, and lays out a tree that has our architecture. The source is only read.

oldest=6.1
newest=6.12

is_supported() {
    printf '%s\n' $oldest "$1" $newest | sort -C -V
}

refuse_version() {
    fail "$1Linux $2 is not supported; Sundew builds $oldest to $newest"
}

newest_package() {
    local tarball version
    for tarball in /usr/src/linux-source-*.tar.xz; do
        version=${tarball#/usr/src/linux-source-}
        if is_supported "${version%.tar.xz}"; then
            echo "${version%.tar.xz}"
        fi
    done | sort -V | tail -n 1
}

choose_source() {
    [[ $wanted_version ]] || source=${source:-${SUNDEW_LINUX_SOURCE-}}
    if [[ ! $source ]]; then
        local version=${wanted_version:-$(newest_package)}
        version=${version:-$newest}
        is_supported "$version" || refuse_version '' "$version"
        source=/usr/src/linux-source-$version.tar.xz
        [[ -f $source ]] ||
            fail "the source of Linux is missing; run: sudo apt-get install linux-source-$version"
    fi
    [[ -r $source ]] || fail "$source: no such tree or tarball, or it cannot be read"
    source=$(readlink -f -- "$source")
    source_identity=$source
    [[ -d $source ]] || source_identity+=" $(stat -c '%s %Y' -- "$source")"
}

# Sets `top` to the source's top folder. What is left out is half of the bytes, and never built.
unpack_source() {
    top=$source
    [[ ! -d $source ]] || return 0
    top=$cache/sources/$(printf %s "$source_identity" | digest)
    [[ ! -d $top ]] || return 0
    lock "$top.lock"
    [[ ! -d $top ]] || return 0
    note "unpacking $source"
    rm -rf "$top.new"
    mkdir "$top.new"
    if ! tar -xf "$source" -C "$top.new" --strip-components=1 --no-same-owner \
        --exclude='*/drivers/gpu/drm/*/*.[ch]' --exclude='*/drivers/net/*.[ch]' \
        --exclude='*/boot/dts'; then
        rm -rf "$top.new"
        fail "$source: cannot unpack it"
    fi
    mv "$top.new" "$top"
}

check_version() {
    [[ -f $top/Makefile && -f $top/Kconfig && -d $top/fs ]] ||
        fail "$source: not the top folder of Linux's source, nor a tarball of it"
    release=$(awk '$2 == "=" && $1 ~ /^(VERSION|PATCHLEVEL|SUBLEVEL)$/ { print $3 }' \
        "$top/Makefile" | paste -sd .)
    is_supported "${release%.*}" || refuse_version "$source: " "$release"
}

# Makes folder $2 hold a link to each entry of $1, but for hidden ones and those named next.
link_entries() {
    local from=$1 to=$2 entry entries=()
    shift 2
    mkdir -p "$to"
    find "$to" -maxdepth 1 -type l -delete
    for entry in "$from"/*; do
        [[ " $* " == *" ${entry##*/} "* ]] || entries+=("$entry")
    done
    ln -s -t "$to" -- "${entries[@]}"
}

# Replaces file $1 with standard input, unless that would only make it look newer.
update() {
    cat >"$1.new"
    if cmp -s "$1.new" "$1"; then
        rm "$1.new"
    else
        mv "$1.new" "$1"
    fi
}

copy_architecture() {
    local name
    while read -r name; do
        cmp -s "$here/arch/$name" "$tree/arch/sundew/$name" ||
            install -D "$here/arch/$name" "$tree/arch/sundew/$name"
    done < <(find "$here/arch" -type f -printf '%P\n')
}

# What a build in the user's own tree has left there must stay out of sight.
lay_out_tree() {
    link_entries "$top" "$tree" arch include lib objects ports modules
    # A file here names ../include/generated, which must not lead back to the source.
    link_entries "$top/lib" "$tree/lib" crc32table.h
    link_entries "$top/include" "$tree/include" config generated
    link_entries "$top/arch" "$tree/arch" sundew
    rm -rf "$tree/objects/tmp"
    mkdir -p "$tree/objects/tmp" "$tree/ports"
    copy_architecture
    module_folder=''
    [[ ! $module ]] || lay_out_module
}
