# Completion for lineal in bash. To load it: eval "$(lineal completion bash)"
_lineal() {
	local answer word
	COMPREPLY=()
	# Lineal quotes each word, and adds the space after one that is whole.
	answer=$(COMP_LINE=${COMP_LINE:0:COMP_POINT} command lineal __complete bash "$2" 2>/dev/null)
	while IFS= read -r word; do
		if [[ -n $word ]]; then COMPREPLY+=("$word"); fi
	done <<<"$answer"
	if [[ -z $answer ]]; then compopt +o nospace 2>/dev/null || :; fi
}
complete -o default -o nospace -F _lineal lineal
