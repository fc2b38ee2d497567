# Turns samples {measure, side, value, target} into a table of medians, spreads and ratios.
# A target is "ratio<=X", "ratio>=X", "own<=X", "own>=X", "within:PERCENT:ABSOLUTE" or "".
def median: sort | (.[(length - 1) / 2 | floor] + .[length / 2 | floor]) / 2;
def rounded: if . >= 100 then round elif . >= 10 then . * 10 | round / 10 else . * 100 | round / 100 end;
def spread: if length == 0 then "" else "\(median | rounded) (\(min | rounded) to \(max | rounded))" end;

def verdict($target; $own; $peer):
  if $target == "" then ""
  elif $target | startswith("within") then
    ($target | split(":")) as [$_, $percent, $absolute]
    | ($own - $peer | fabs) <= ([$peer * ($percent | tonumber) / 100, ($absolute | tonumber)] | max)
  else
    ($target | capture("(?<of>[a-z]+)(?<sign>[<>])=(?<bound>.*)")) as $t
    | (if $t.of == "ratio" then $own / $peer else $own end) as $value
    | if $t.sign == "<" then $value <= ($t.bound | tonumber) else $value >= ($t.bound | tonumber) end
  end
  | if . == true then "met" elif . == false then "MISSED" else . end;

"| Measure | aiload | Peer | Ratio | Target | |", "|---|---|---|---|---|---|",
(to_entries | group_by(.value.measure) | sort_by(.[0].key)[] | map(.value)
  | map(select(.side == "own").value) as $own
  | map(select(.side == "peer").value) as $peer
  | (map(.target) | max) as $target
  | (if $peer == [] then null else $peer | median end) as $reference
  | (if $reference and $reference != 0 and $own != [] then ($own | median) / $reference | rounded else "" end) as $ratio
  | "| \(.[0].measure) | \($own | spread) | \($peer | spread) | \($ratio) | \($target) | \(verdict($target; if $own == [] then null else $own | median end; $reference)) |")
