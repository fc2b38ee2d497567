<!-- Small reads from the cache, so that the cost of updating each file's access time stands out. -->
<workload name="ATIME">
  <limits overall-rate="50" stream-rate="50"/>
  <component name="READS" instances="4" ops-per-second="500">
    <files directories="1" per-directory="16" size="4K"/>
    <op kind="read" percent="100" size="4K"/>
  </component>
</workload>
