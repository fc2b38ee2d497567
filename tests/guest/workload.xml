<!-- Light enough for an emulated CPU, with files that span the whole stripe. -->
<workload name="GUEST">
  <component name="READS" instances="2" ops-per-second="20">
    <files directories="1" per-directory="2" size="3M"/>
    <op kind="read" percent="80" size="256K"/>
    <op kind="stat" percent="20"/>
  </component>
  <component name="WRITES" instances="1" ops-per-second="4">
    <files directories="1" per-directory="1" size="3M"/>
    <op kind="write" percent="100" size="128K" sync="each"/>
  </component>
</workload>
