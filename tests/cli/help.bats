#!/usr/bin/env bats
# The texts of --help.
load common

# shellcheck disable=SC2016 # the backquote is Markdown's
commands() { grep -oP '^\| `aiload \K[a-z]+' "$TOP/docs/reference.md"; }

# shellcheck disable=SC2016 # likewise
options_of() { grep -P "\| (all|([a-z]+, )*$1(, [a-z]+)*) \|" "$TOP/docs/reference.md" | grep -oP '^\| `(-., )?\K--[a-z0-9-]+'; }

@test "the overview lists each command once under a question, and every exit status" {
  aiload --help >overview
  [ "$(wc -L <overview)" -le 100 ]
  diff <(commands | sort) <(sed -n '/?$/,/^$/p' overview | awk '/^  / { print $1 }' | sort)
  for code in 0 1 2 3 4 128+N; do grep -q "^  $code  " overview; done
}

@test "each command's help fits 100 columns, has an example near the top, and lists each option once" {
  for command in $(commands); do
    aiload "$command" --help >text
    [ "$(wc -L <text)" -le 100 ]
    head -12 text | grep -qE "^  (sudo )?aiload $command\b"
    diff <(options_of "$command" | sort) <(grep -oP '^  (-., )?\K--[a-z0-9-]+' text | sort)
  done
}

@test "an option's help gives the default and the choices of that command" {
  mentions "$(aiload baseline --help | grep -A1 -e --runtime | tail -1)" '8 s'
  mentions "$(aiload run --help | grep -A1 -e '^  --runtime' | tail -1)" '300 s'
  lacks "$(aiload compare --help)" prometheus
}

@test "a removed option names what replaces it" {
  refused unknown-option --strict --fail-if-worse -- compare a b --strict
}
