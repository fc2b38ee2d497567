<workload name="LOADER">
  <training name="IMAGES" batch="32" compute="120ms" readers="4" prefetch="8" transfer="256KiB">
    <files directories="8" per-directory="512" size="114660"/>
  </training>
</workload>
