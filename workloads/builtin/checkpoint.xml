<?xml version="1.0" encoding="UTF-8"?>
<!-- Saving and restoring a model's state, and nothing else. A job is one rank, which writes its own
     shard. The option checkpoint names another model or size; RUN_RULES.md has the method. -->
<workload name="CHECKPOINT" metric="Ranks">
  <checkpoint size="llama3-8b"/>
</workload>
