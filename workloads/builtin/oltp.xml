<?xml version="1.0" encoding="UTF-8"?>
<!-- One job is one MariaDB 10.11 server that does 50 transactions a second. The server used direct
     I/O, so run this with direct I/O too.

     aiload record fitted it to seconds 30 to 90 of a server with a buffer pool of 128 MiB and native
     AIO off. The load was oltp_read_write of sysbench 1.0.20: 8 threads, at a fixed rate, evenly over
     4 tables of 500,000 rows. "make bench SECTIONS=oltp" records it again. Only the names and comments
     are edited, and one size is rounded to 4 KiB. -->
<workload name="OLTP" metric="Databases">
  <!-- The tables -->
  <component name="TABLES" instances="14" ops-per-second="95.2">
    <files directories="1" per-directory="4" size="124MiB" shared-by="component"/>
    <op kind="random-read" percent="77.78" size="16KiB"/>
    <op kind="random-write" percent="21.35" size="16KiB"/>
    <op kind="random-write" percent="0.87" size="16KiB" sync="each"/>
  </component>
  <!-- The redo log -->
  <component name="REDO_LOG" instances="1" ops-per-second="50.9">
    <files directories="1" per-directory="1" size="96MiB"/>
    <op kind="write" percent="31.2" size="4KiB" sync="each"/>
    <op kind="write" percent="66.7" size="12KiB" sync="each"/>
    <op kind="write" percent="2.1" size="280KiB"/>
  </component>
  <!-- The system tablespace, with the doublewrite buffer -->
  <component name="SYSTEM" instances="9" ops-per-second="2.52">
    <files directories="1" per-directory="1" size="76MiB" shared-by="component"/>
    <op kind="random-read" percent="2.35" size="16KiB"/>
    <op kind="random-write" percent="65.19" size="16KiB"/>
    <op kind="random-write" percent="19.68" size="16KiB" sync="each"/>
    <op kind="random-write" percent="5.95" size="1072KiB"/>
    <op kind="random-write" percent="6.83" size="2MiB"/>
  </component>
</workload>
