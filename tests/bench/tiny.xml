<!-- AI_IMAGE's rates and mix with 4 KiB transfers: on tmpfs, little is left but the generator's own cost. -->
<workload name="TINY" metric="AI_Jobs">
  <component name="AI_SF" instances="4" ops-per-second="100">
    <files directories="1" per-directory="8" size="16K"/>
    <op kind="read" percent="37" size="4K"/>
    <op kind="stat" percent="56"/>
    <op kind="access" percent="7"/>
  </component>
  <component name="AI_TF" instances="2" ops-per-second="2">
    <files directories="1" per-directory="1" size="64K"/>
    <op kind="write" percent="100" size="4K" sync="close"/>
  </component>
  <component name="AI_TR" instances="10" ops-per-second="3">
    <files directories="1" per-directory="1" size="64K"/>
    <op kind="read" percent="95" size="4K"/>
    <op kind="stat" percent="5"/>
  </component>
  <component name="AI_CP" instances="1" ops-per-second="1">
    <files directories="1" per-directory="1" size="64K"/>
    <op kind="write" percent="100" size="4K" sync="each"/>
  </component>
</workload>
