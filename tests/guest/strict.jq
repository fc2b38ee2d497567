# To jq, null is less than every number, so a figure that was never measured would pass "x < 1".
# These replace its comparisons with ones that fail on anything but numbers.
def figure: if type == "number" then . else error("compared \(.), which is no figure") end;
def is_below(a; b): (a | figure) < (b | figure);
def _less(a; b): is_below(a; b);
def _greater(a; b): is_below(b; a);
def _lesseq(a; b): is_below(b; a) | not;
def _greatereq(a; b): is_below(a; b) | not;
def near($b; $part): (. / $b - 1 | fabs) < $part;
# Of a point that slow storage failed. On a machine whose CPUs are all busy, aiload is right to doubt.
def blames_storage: .limited_by == "storage"
  or (.limited_by == "unclear" and (.generator | .host_cpu_share > 0.9 or (.idle_lateness_ms // 0) > 1));
