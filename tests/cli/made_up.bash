# shellcheck shell=bash
# Edits that make a stored result hold a known difference or fault.

LADDER=$FIXTURES/format-1/result.json # loads 1, 2 and 3, all valid
fails_at() { echo "(.points[] | select(.load >= $1)) |= (.valid = false | .limited_by = \"storage\")"; }

# made NAME FACTOR [JQ-EDIT]: a run of $SOURCE whose label is NAME less its last digit. Its latencies
# are FACTOR times the source's, and it started after all that were made before it.
made() {
  MADE=$((${MADE:-10} + 1))
  jq ".label = \"${1%[0-9]}\" | .suffix = \"$1\" | .started_utc = \"2026-01-01T00:$MADE:00Z\"
    | .points[].latency_ms.mean *= $2 | ${3:-.}" "${SOURCE:-$LADDER}" >"$1.json"
}

three() { # LABEL FACTOR [JQ-EDIT]
  made "${1}1" "$2" "${3:-.}"
  made "${1}2" "$2 * 1.004" "${3:-.}"
  made "${1}3" "$2 * 0.996" "${3:-.}"
}

# Makes a point fail its rate while the generator waits, with these shares of the CPUs.
held_back() { # OWN ALL THROTTLED
  echo ".valid = false | .limited_by = \"generator\" | .failed_rules = [{rule: \"overall-rate\", observed: 50, limit: 95}]
    | .generator += {cpu_share: $1, host_cpu_share: $2, throttled_share: $3, waiting_share: 0.9}"
}
