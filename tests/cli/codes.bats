#!/usr/bin/env bats
# Scripts rely on the codes of refusals and warnings, so the source, the manual and these tests must agree on them.
# shellcheck disable=SC2016 # the dollars are for perl, and the backquotes are Markdown's
load common

# For each call of a function whose name matches, the first argument that looks like a code.
# Arguments of the calls inside it do not count.
codes_given_to() { # NAME-PATTERN
  in_source 'while (/\b(?:'"$1"')(\((?:"(?:\\.|[^"\\])*"|\x27\\?.\x27|[^()"]|(?1))*\))/g) {
    my $arguments = substr $1, 1, -1;
    $arguments =~ s/("(?:\\.|[^"\\])*")|(\((?:(?1)|[^()"]|(?2))*\))/$1/g;
    print "$1\n" if $arguments =~ /,\s*"([a-z][a-z0-9-]*)",/ }'
}

in_source() { # PERL
  find "$TOP"/{config,workloads,reports,engine} -name '*.[ch]' -exec perl -0777 -ne "$1" {} +
}

refusal_codes() { codes_given_to '(?:keys_)?refuse' | sort -u; }

# These end the text of a message.
notice_codes() {
  in_source 'print "$1\n" while /[ "]\[([a-z][a-z-]*)\]"/g' | sort -u
}

warning_codes() {
  {
    codes_given_to '\w*(?i:warn|caution)\w*'
    in_source 'print "$1\n" while /^#define \w*CODED? "([a-z-]+)"/gm'
  } | sort -u
}

# The codes in the first column of the tables under a heading.
documented() { # PAGE HEADING
  sed -n "/^## $2\$/,/^## /p" "$TOP/docs/$1" | grep -o '^| `[^|]*' | grep -oE '[a-z][a-z0-9-]*' | sort -u
}

@test "the manual has the code of every refusal, and no other" {
  refusal_codes >in-source
  grep -qx unknown-option in-source
  diff in-source <(documented messages.md Refusals)
}

@test "the manual has the code of every warning and notice, and no other" {
  warning_codes >warnings
  grep -qx cached-reads warnings
  {
    documented formats.md 'Warning codes'
    documented messages.md 'Notices and failures'
    # These are described in the text around the tables.
    for code in uncoded wipes-data unequal-devices; do grep -o "\`$code\`" "$TOP/docs/formats.md" | tr -d '`'; done
  } | sort -u >in-manual
  diff <(notice_codes | sort -u - warnings) in-manual
}

# A test that a mistyped code is absent could never fail.
@test "the tests name only codes that exist" {
  { refusal_codes && notice_codes && warning_codes; } | sort -u >known
  cat "$TOP"/tests/{cli/*.bats,guest/*.bash} | grep -oP "^\s*lacks_warning \S+ \K[a-z-]+|'\[\K[a-z][a-z-]+(?=\]')" | sort -u >named
  grep -qx stuck named
  diff /dev/null <(comm -13 known named)
}

@test "a value is found only where it stands whole, and a refusal only by its own code" {
  mentions 'a load of 2, at 1.5 MiB [stuck]' 2 '1.5 MiB' '[stuck]'
  for text in 12 2.5 0.2 2x; do run ! mentions "$text" 2; done
  run ! mentions $'first\nsecond' first second
  refused unknown-option --lod -- run --lod 3 m
  run ! refused unknown-option --other -- run --lod 3 m
  run ! refused bad-value --lod -- run --lod 3 m
  echo '{"warnings": ["at 3", "at 4"], "warning_codes": ["paused", "unsteady"]}' >r.json
  warns r.json unsteady 4
  run ! warns r.json unsteady 3
  run ! lacks_warning r.json unsteady
  echo '{"warnings": []}' >r.json
  run ! lacks_warning r.json unsteady
}
