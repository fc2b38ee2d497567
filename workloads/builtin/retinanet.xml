<?xml version="1.0" encoding="UTF-8"?>
<!-- Object detection: one small image to a file.
     The figures are from the public workload files of MLPerf Storage and DLIO; RUN_RULES.md marks each.
     A job's files hold the samples of 500 steps. -->
<workload name="RETINANET" metric="Accelerators">
  <limits utilisation="85"/>
  <!-- PyTorch's loader, with 8 workers that each fetch one batch ahead. Pillow reads the files. -->
  <training name="SAMPLES" batch="24" readers="8" extra-prefetch="0" transfer="64KiB">
    <step accelerator="b200" compute="47.55ms"/>
    <step accelerator="mi355" compute="63.4ms" batch="32"/>
    <files directories="12" per-directory="1000" size="322957"/>
  </training>
</workload>
