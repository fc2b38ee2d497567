<?xml version="1.0" encoding="UTF-8"?>
<!-- Loading a model as the safetensors library does, which is the default of vLLM and Transformers:
     one thread maps each shard and copies it out. A job is one server. The option model names
     another model or size; RUN_RULES.md has the method. -->
<workload name="LOAD_MMAP" metric="Servers">
  <model-load name="WEIGHTS" size="llama3-8b" shard="5GiB" method="mmap" readers="1" transfer="2MiB"/>
</workload>
