// Each asks `heddle` at every Tab, so a saved script never goes out of date. With no answer, the shell offers files.

const bash = `_heddle() {
  local word about
  COMPREPLY=()
  while IFS=$'\\t' read -r word about; do
    COMPREPLY+=("$word")
  done < <(heddle completion --after "\${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null)
}
complete -o default -F _heddle heddle`;

const zsh = `#compdef heddle
_heddle() {
  local -a lines=(\${(f)"$(heddle completion --after "\${(@)words[2,CURRENT]}" 2>/dev/null)"})
  lines=("\${(@)lines/$'\\t'/:}")
  if (( $#lines )); then _describe heddle lines; else _files; fi
}
# From a file on fpath, this is the first call.
if [[ $funcstack[1] == _heddle ]]; then _heddle "$@"; else compdef _heddle heddle; fi`;

const fish = `function __heddle_candidates
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    heddle completion --after $words[2..] "$current" 2>/dev/null
end
complete -c heddle -f -n '__heddle_candidates | string length -q' -a '(__heddle_candidates)'`;

export const SCRIPTS = { bash, zsh, fish };
