#compdef whoheld
# Completes whoheld in zsh. cli/complete.h describes the answers.

local -a answer choices
answer=("${(@f)$(${(Q)~words[1]} __complete "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
[[ $answer[1] == command* ]] || compset -P 1 '--*='

case $answer[1] in
words)
    choices=("${(@)${(@)answer[2,-1]%$'\t'}/$'\t'/:}")
    _describe whoheld choices
    ;;
files) _files ;;
folders) _files -/ ;;
pids) _pids ;;
programs) _command_names -e ;;
command*)
    local start=${answer[1]#command }
    shift $start words
    ((CURRENT -= start))
    _normal
    ;;
*) return 1 ;;
esac
