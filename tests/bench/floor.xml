<!-- AI_IMAGE's image streams alone, with 4 KiB reads. tests/bench/floor.c makes the same calls. -->
<workload name="FLOOR">
  <component name="SF" instances="4" ops-per-second="100">
    <files directories="1" per-directory="8" size="8K"/>
    <op kind="read" percent="37" size="4K"/>
    <op kind="stat" percent="56"/>
    <op kind="access" percent="7"/>
  </component>
</workload>
