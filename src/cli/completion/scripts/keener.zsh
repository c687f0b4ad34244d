#compdef keener
# Completes the keener command in zsh. With nothing to offer, it falls back on files.

_keener() {
  local -a lines
  lines=(${(f)"$(${~words[1]} --complete "${(@)words[2,CURRENT]}")"})
  if (( $#lines )); then
    lines=(${lines/$'\t'/:})
    _describe keener lines
  else
    compset -P '-*='
    _files
  fi
}

if [[ $funcstack[1] == _keener ]]; then
  _keener "$@"
else
  compdef _keener keener
fi
