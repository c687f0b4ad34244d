# Completes the keener command in bash. With nothing to offer, it falls back on files.
_keener() {
  mapfile -t COMPREPLY < <("${1/#\~/$HOME}" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" | cut -f 1)
}

complete -o default -F _keener keener
