#compdef lineal
# Completion for lineal in zsh. To load it, after compinit: source <(lineal completion zsh)
_lineal() {
	local row typed=$QIPREFIX$IPREFIX$PREFIX
	local -a fields whole open
	for row in ${(f)"$(COMP_LINE="${words[1,CURRENT-1]} $typed" command lineal __complete zsh 2>/dev/null)"}; do
		fields=("${(@ps:\t:)row}")
		row=${${fields[2]//\\/\\\\}//:/\\:}
		[[ $fields[3] == ' ' ]] || row+=:${fields[3]//\\/\\\\}
		if [[ $fields[1] == open ]]; then open+=("$row"); else whole+=("$row"); fi
	done
	if (( $#whole + $#open )); then
		_describe lineal whole -- open -S ''
	else
		_files
	fi
}
if [[ $funcstack[1] == _lineal ]]; then _lineal "$@"; else compdef _lineal lineal; fi
