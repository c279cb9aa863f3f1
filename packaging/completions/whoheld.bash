# Completes whoheld in bash, with bash-completion. cli/complete.h describes the answers.

_whoheld() {
    # shellcheck disable=SC2034 # _init_completion sets them all
    local cur prev words cword split
    _init_completion -s -n : || return

    local program=${words[0]/#\~\//$HOME/} kind start choices=() choice
    {
        read -r kind start
        while IFS=$'\t' read -r choice _; do choices+=("$choice"); done
    } < <("$program" __complete "${words[@]:1:cword}" 2>/dev/null)

    case $kind in
    words)
        for choice in "${choices[@]}"; do
            if [[ $choice == "$cur"* ]]; then COMPREPLY+=("$choice"); fi
        done
        ;;
    files) _filedir ;;
    folders) _filedir -d ;;
    pids) _pids ;;
    programs) mapfile -t COMPREPLY < <(compgen -c -- "$cur") && compopt -o filenames ;;
    command)
        # COMP_WORDS is also split at = and :, so the command starts later there.
        local before offset=0
        printf -v before %s "${words[@]:0:start}"
        while [[ $before && $offset -lt $COMP_CWORD ]]; do
            before=${before#"${COMP_WORDS[offset++]}"}
        done
        _command_offset "$offset"
        ;;
    esac
}

complete -F _whoheld whoheld
