# To jq, null is less than every number, so a figure that was never measured would pass "x < 1".
# These replace its comparisons with ones that fail on anything but numbers.
def figure: if type == "number" then . else error("compared \(.), which is no figure") end;
def is_below(a; b): (a | figure) < (b | figure);
def _less(a; b): is_below(a; b);
def _greater(a; b): is_below(b; a);
def _lesseq(a; b): is_below(b; a) | not;
def _greatereq(a; b): is_below(a; b) | not;
def near($b; $part): (. / $b - 1 | fabs) < $part;
