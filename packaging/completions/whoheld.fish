# Completes whoheld in fish. cli/complete.h describes the answers.

function __whoheld_complete
    set -l words (commandline --tokenize --cut-at-cursor --current-process)
    set -l typed (commandline --cut-at-cursor --current-token)
    set -l program (string replace --regex '^~/' $HOME/ -- $words[1])
    set -l answer ($program __complete $words[2..] "$typed" 2>/dev/null)
    set -l option (string match --regex -- '^--[^=]*=' "$typed")
    set -l value (string replace --regex -- '^--[^=]*=' '' "$typed")

    set -l choices
    switch "$answer[1]"
        case words
            set choices $answer[2..]
        case files
            set choices (__fish_complete_path "$value")
        case folders
            set choices (__fish_complete_directories "$value" '')
        case pids
            set choices (__fish_complete_pids)
        case programs
            set choices (complete --do-complete "$value")
        case 'command *'
            set -l start (math (string split ' ' $answer[1])[2] + 1)
            complete --do-complete (string join -- ' ' (string escape -- $words[$start..]) "$typed")
    end
    string join -- \n "$option"$choices
end

complete --command whoheld --no-files --arguments '(__whoheld_complete)'
