<!-- Many small files and few ops, so that little is left but the cost of the data set itself. -->
<workload name="SMALL_FILES">
  <component name="R" instances="1" ops-per-second="4">
    <files directories="10" per-directory="200" size="1K"/>
    <op kind="read-file" percent="100"/>
  </component>
</workload>
