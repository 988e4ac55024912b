# shellcheck shell=bash
# Completion for sundew. It asks the program for commands, flags and what `list` shows.

_sundew_listed() {
    "$1" list 2>/dev/null | sed -n "/^$2:/,/^[a-z]/s/^  \([^ ]*\).*/\1/p"
}

# The first word so far that names a built-in port or a compiled one.
_sundew_target() {
    local word ports
    ports=$(_sundew_listed "$1" ports)
    for word in "${COMP_WORDS[@]:2:COMP_CWORD-2}"; do
        if [[ $word == *.so ]] || grep -qxFe "$word" <<<"$ports"; then
            printf '%s\n' "$word"
            return
        fi
    done
}

_sundew_takes_value() {
    "$1" "$2" --help 2>/dev/null | sed -n 's/^  \(--[a-z0-9-]*\) [^ ].*/\1/p' | grep -qxFe "$3"
}

_sundew() {
    local program=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} words=
    case $COMP_CWORD:$previous in
    1:*) words=$("$program" --help | sed -n 's/^  sundew \([a-z]*\).*/\1/p') ;;
    *:--bounds) words=$(_sundew_listed "$program" bounds) ;;
    *:--contract) words=$(_sundew_listed "$program" contracts) ;;
    *:--kind) words='fs kv unit' ;;
    *:--model)
        words='x86 eadr'
        [[ $command == pmem ]] || words+=' block flash nor nor-ecc nand'
        ;;
    *:--strategy) words='lazy brute flytrap' ;;
    *:--feedback) words='full branch none' ;;
    *:--without)
        case $command in
        pmem) words=read-pruning ;;
        fuzz) words='delays merging recovery-memo prefix-sharing idle-skipping' ;;
        *) words='schedule-reduction recovery-memo prefix-sharing idle-skipping' ;;
        esac
        ;;
    *:--tear) words='word byte bit' ;;
    *:--stop-at) words='store recovery' ;;
    *:--bug | *:--option | *:--unit)
        words=$("$program" list "$(_sundew_target "$program")" 2>/dev/null |
            sed -n "/^${previous#--}s:/I,/^\$/{h;s/^  \([^ =]*=\?\).*/\1/p;g;s/.*\(flytrap-[0-9]\+\).*/\1/p}")
        ;;
    *:--any-order) words='lines words' ;;
    *:--target) words=$(_sundew_listed "$program" ports) ;;
    *:--fs) words="$(_sundew_listed "$program" ports) posix" ;;
    *)
        if [[ $command =~ ^(check|fuzz|mutate|list)$ && -z $(_sundew_target "$program") ]] &&
            ! _sundew_takes_value "$program" "$command" "$previous"; then
            words=$(_sundew_listed "$program" ports)
        fi
        ;;
    esac
    if [[ $word == -* && $COMP_CWORD -gt 1 ]]; then
        words=$("$program" "$command" --help 2>/dev/null | sed -n 's/^  \(--[a-z0-9-]*\).*/\1/p')
    fi
    # Names come from a port, so they are compared and never expanded.
    local -a candidates
    local candidate
    read -r -d '' -a candidates <<<"$words"
    COMPREPLY=()
    for candidate in "${candidates[@]}"; do
        if [[ $candidate == "$word"* ]]; then
            COMPREPLY+=("$candidate")
        fi
    done
}

complete -o default -F _sundew sundew
