<?xml version="1.0" encoding="UTF-8"?>
<!-- Cosmology: one sample to a file, and very short steps.
     The figures are from the public workload files of MLPerf Storage and DLIO; RUN_RULES.md marks each.
     A job's files hold the samples of 500 steps. -->
<workload name="COSMOFLOW" metric="Accelerators">
  <limits utilisation="70"/>
  <!-- TensorFlow's loader, with 4 read threads. It also fetches the first sample of the next 8
       files, and here that is the whole file, so 12 files are read at once. It holds 15 ahead. -->
  <training name="SAMPLES" batch="1" readers="12" extra-prefetch="3" transfer="256KiB">
    <step accelerator="h100" compute="3.5ms"/>
    <step accelerator="a100" compute="5.51ms"/>
    <files directories="2" per-directory="250" size="2828486" deviation="50000"/>
  </training>
</workload>
