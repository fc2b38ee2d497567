<?xml version="1.0" encoding="UTF-8"?>
<!-- Loading a model as the Run:ai Model Streamer does: many threads each read a part of every
     shard. A job is one server. The option model names another model or size; RUN_RULES.md has the
     method. -->
<workload name="LOAD_STREAM" metric="Servers">
  <model-load name="WEIGHTS" size="llama3-8b" shard="5GiB" method="read" readers="16" transfer="2MiB"
              bucket-readers="8" bucket-transfer="8MiB"/>
</workload>
