<?xml version="1.0" encoding="UTF-8"?>
<!-- Medical image segmentation: one large volume to a file.
     The figures are from the public workload files of MLPerf Storage and DLIO; RUN_RULES.md marks each.
     A job's files hold the samples of 500 steps. -->
<workload name="UNET3D" metric="Accelerators">
  <limits utilisation="90"/>
  <!-- PyTorch's loader, with 4 workers that each fetch one batch ahead. numpy reads the files. -->
  <training name="SAMPLES" batch="7" readers="4" extra-prefetch="0" transfer="256KiB">
    <step accelerator="h100" compute="323ms"/>
    <step accelerator="a100" compute="636ms"/>
    <step accelerator="b200" compute="162ms"/>
    <files directories="14" per-directory="250" size="146600628" deviation="48300000"/>
  </training>
</workload>
