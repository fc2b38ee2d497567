<?xml version="1.0" encoding="UTF-8"?>
<!-- Image classification: small images, packed into record files.
     The figures are from the public workload files of MLPerf Storage and DLIO; RUN_RULES.md marks each.
     A job's files hold the samples of 500 steps. -->
<workload name="RESNET50" metric="Accelerators">
  <limits utilisation="90"/>
  <!-- TensorFlow's loader, with 8 read threads. It holds 10 batches ahead: 8 to parse, and 2 ready. -->
  <training name="SAMPLES" batch="400" readers="8" extra-prefetch="2" transfer="256KiB">
    <step accelerator="h100" compute="224ms"/>
    <step accelerator="a100" compute="435ms"/>
    <files directories="1" per-directory="160" size="114660" samples-per-file="1251"/>
  </training>
</workload>
