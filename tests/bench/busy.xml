<!-- Cached reads of 8 MiB keep the one worker about half busy, beside a stream of stats. -->
<workload name="BUSY">
  <component name="LARGE" instances="4" ops-per-second="100">
    <files directories="1" per-directory="1" size="64M"/>
    <op kind="read" percent="100" size="8M"/>
  </component>
  <component name="STATS" instances="4" ops-per-second="103">
    <files directories="1" per-directory="8" size="4K"/>
    <op kind="stat" percent="100"/>
  </component>
</workload>
