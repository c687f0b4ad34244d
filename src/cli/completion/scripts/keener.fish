# Completes the keener command in fish. With nothing to offer, it falls back on files.
function __keener_candidates
    set -l words (commandline --tokenize --current-process --cut-at-cursor)
    set -l last (commandline --current-token --cut-at-cursor)
    set -g __keener_lines ($words[1] --complete $words[2..] "$last")
    set -q __keener_lines[1]
end

complete keener --condition __keener_candidates --no-files --arguments '$__keener_lines'
