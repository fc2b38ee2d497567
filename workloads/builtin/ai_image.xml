<?xml version="1.0" encoding="UTF-8"?>
<!-- One job: 435 ops/s and 97,792 KiB/s. RUN_RULES.md says where each figure comes from. -->
<workload name="AI_IMAGE" metric="AI_Jobs" min-dataset-per-job="64MiB">
  <!-- Reading source images -->
  <component name="AI_SF" instances="4" ops-per-second="100">
    <files directories="32" per-directory="200" min-size="512KiB" max-size="1536KiB"/>
    <op kind="read" percent="37" size="256KiB"/>
    <op kind="stat" percent="56"/>
    <op kind="access" percent="7"/>
  </component>
  <!-- Packing images into records -->
  <component name="AI_TF" instances="2" ops-per-second="2">
    <files directories="4" per-directory="11" size="140MiB"/>
    <op kind="write" percent="100" size="128KiB" sync="close"/>
  </component>
  <!-- Training reads of records -->
  <component name="AI_TR" instances="10" ops-per-second="3">
    <files directories="4" per-directory="11" size="140MiB"/>
    <op kind="read" percent="95" size="2MiB"/>
    <op kind="stat" percent="5"/>
  </component>
  <!-- Checkpoints -->
  <component name="AI_CP" instances="1" ops-per-second="1">
    <files directories="1" per-directory="11" size="30MiB"/>
    <op kind="write" percent="100" size="1MiB" sync="each"/>
  </component>
</workload>
