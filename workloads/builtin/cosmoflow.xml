<?xml version="1.0" encoding="UTF-8"?>
<!-- Cosmology: one sample to a file, and very short steps.
     The figures are from the public workload files of MLPerf Storage and DLIO; RUN_RULES.md marks each.
     A job's files hold the samples of 500 steps. -->
<workload name="COSMOFLOW" metric="Accelerators">
  <limits utilisation="70"/>
  <training name="SAMPLES" batch="1" readers="4" transfer="1MiB">
    <step accelerator="h100" compute="3.5ms"/>
    <step accelerator="a100" compute="5.51ms"/>
    <files directories="2" per-directory="250" size="2828486" deviation="50000"/>
  </training>
</workload>
