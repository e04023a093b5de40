# Completion for lineal in fish. To load it: lineal completion fish | source
function __lineal_complete
    set -lx COMP_LINE (commandline --current-process --cut-at-cursor | string collect)
    set -g __lineal_answer (command lineal __complete fish 2>/dev/null)
    set -q __lineal_answer[1]
end
complete -c lineal -e
complete -c lineal -n __lineal_complete -f -a '$__lineal_answer'
