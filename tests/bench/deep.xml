<!-- 64 streams that never pause: 4 KiB random reads at a depth of 64. -->
<workload name="DEEP">
  <limits overall-rate="0" stream-rate="0" balance="100"/>
  <component name="R" instances="64" ops-per-second="1000000">
    <files directories="1" per-directory="1" size="16M"/>
    <op kind="random-read" percent="100" size="4K"/>
  </component>
</workload>
