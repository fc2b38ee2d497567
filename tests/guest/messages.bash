# shellcheck shell=bash disable=SC2034 # the tests use these
# How the tests read what aiload says, in a guest and outside it: by codes and values, which stay
# when a message is reworded. Only tests/cli/golden.bats looks at sentences.

# The phases that a line of progress names.
SYNCING=syncing
WARMING_UP='warming up'
MEASURING=measuring
DRAINING='waiting for ops'

# Succeeds if one line of TEXT has every VALUE, in any order. Each must stand whole: 2 is not found
# in 12 or in 2.5.
mentions() { # TEXT VALUE...
  local candidates=$1 value before after
  for value in "${@:2}"; do
    before='' after=''
    [[ ${value:?} != [[:alnum:]]* ]] || before='(?<![[:alnum:]])(?<!\d\.)'
    [[ $value != *[[:alnum:]] ]] || after='(?![[:alnum:]]|\.\d)'
    if ! candidates=$(LC_ALL=C grep -aP -- "$before\\Q$value\\E$after" <<<"$candidates"); then
      printf 'no line has all of: %s\nin: %s\n' "${*:2}" "$1"
      return 1
    fi
  done
}

# The same for the file "log", which holds the messages of an aiload in the background.
logged() { mentions "$(cat log)" "$@"; } # VALUE...

# aiload must end with status 2 and one line, which has CODE and every VALUE. Sets "output".
refused() { # CODE VALUE... -- ARGUMENT...
  local wanted=("[$1]") ended_with=0
  while shift && [ "$1" != -- ]; do wanted+=("$1"); done
  output=$(aiload "${@:2}" 2>&1) || ended_with=$?
  mentions "$output" "${wanted[@]}" || return
  if [ $ended_with != 2 ] || [[ $output == *$'\n'* ]]; then
    printf 'expected status 2 and one line, and got status %s with: %s\n' $ended_with "$output"
    return 1
  fi
}

json_of() { # FILE-OR-SUFFIX
  if [ -f "$1" ]; then echo "$1"; else echo "results/$1/result.json"; fi
}

# One of the warnings has CODE, and its sentence has every VALUE.
warns() { # FILE-OR-SUFFIX CODE VALUE...
  mentions "$(jq -r '[.warnings, .warning_codes] | transpose[] | "\(.[0]) [\(.[1])]"' "$(json_of "$1")")" "[$2]" "${@:3}"
}

lacks_warning() { # FILE-OR-SUFFIX CODE
  jq -e --arg code "$2" 'all(.warning_codes[]; . != $code)' "$(json_of "$1")" >/dev/null || {
    echo "unexpected warning $2 among: $(jq -c .warnings "$(json_of "$1")")"
    return 1
  }
}
