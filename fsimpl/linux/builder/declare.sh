# shellcheck shell=bash disable=SC2034,SC2154 # The parts of build-port share their variables.
# Turns each --declare into a macro for filesystems/other.c.

declarable='contract, format, size, commit, errors, has, lacks'

# The members of struct sundew_port that each word of `has` and of `lacks` stands for.
declare -A addable=([fallocate]=fallocate [punch-hole]=punch_hole [zero-range]=zero_range
    [rename-exchange]=rename_exchange [xattrs]='set_xattr remove_xattr get_xattr list_xattrs'
    [space]=space)
declare -A removable=([link]=link [symlink]=symlink [chmod]=chmod
    [rename-noreplace]=rename_noreplace [direct-write]=write_direct)

# Prints the members, one a line, that table $1 has for the words of $2.
members_of() {
    local -n table=$1
    local word words
    read -ra words <<<"${2//,/ }"
    for word in "${words[@],,}"; do
        [[ $word =~ ^[a-z-]+$ && ${table[$word]-} ]] ||
            fail "--declare $key: unknown word '$word'; valid: $(printf '%s\n' "${!table[@]}" |
                sort | paste -sd ' ' | sed 's/ /, /g')"
        tr ' ' '\n' <<<"${table[$word]}"
    done
}

# Every byte in octal, so that no text can end the string.
c_string() {
    printf '"%s"' "$(printf %s "$1" | od -An -v -to1 | tr -d '\n' | tr ' ' '\134')"
}

check_number() {
    [[ $value =~ ^[0-9]{1,5}$ && $((10#$value)) -ge $1 && $((10#$value)) -le $2 ]] ||
        fail "--declare $key: '$value' is no number of $3 from $1 to $2"
}

# Sets `declared` to the compiler's flags. The words of `has` and `lacks` add up. Of the other
# keys, the last value holds.
read_declarations() {
    local declaration key value has='' lacks=''
    local -A macros=()
    declared=()
    ((${#declarations[@]})) || return 0
    [[ ! -f $here/filesystems/$fs.c ]] || fail "--declare is for a file system that Sundew does not know, unlike $fs"
    for declaration in "${declarations[@]}"; do
        key=${declaration%%=*} value=${declaration#*=}
        [[ $declaration == *=?* ]] || fail "--declare takes KEY=VALUE, not '$declaration'"
        case ${key,,} in
        contract) macros[CONTRACT]=$(c_string "$value") ;;
        format) macros[FORMAT]=$(c_string "$value") ;;
        errors) macros[ERROR_WORDS]=$(c_string "$value") ;;
        size) check_number 1 65536 MiB && macros[SIZE_IN_MIB]=$((10#$value)) ;;
        commit) check_number 0 3600 seconds && macros[COMMIT_SECONDS]=$((10#$value)) ;;
        has) has+=$(members_of addable "$value")$'\n' ;;
        lacks) lacks+=$(members_of removable "$value")$'\n' ;;
        *) fail "--declare: unknown key '$key'; valid: $declarable" ;;
        esac
    done
    [[ ! $has ]] || macros[FURTHER_CALLS]=$(sort -u <<<"$has" | sed -n 's/..*/.&=linux_&,/p' | paste -sd ' ')
    [[ ! $lacks ]] || macros[ABSENT_FUNCTIONS]=$(c_string "$(sort -u <<<"$lacks" | xargs)")
    for key in $(printf '%s\n' "${!macros[@]}" | sort); do
        declared+=("-DDECLARED_$key=${macros[$key]}")
    done
}
