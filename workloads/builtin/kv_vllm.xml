<?xml version="1.0" encoding="UTF-8"?>
<!-- A KV cache on disk as vLLM's own connector keeps it, for llama3-8b: small chunks in hashed
     folders, direct I/O, and many threads. The load is requests a minute. RUN_RULES.md has the
     method. -->
<workload name="KV_VLLM">
  <kv-cache name="KV" bytes-per-token="131072" chunk-tokens="16" capacity="2TiB"
            readers="16" writers="16" restore="parallel"
            folders="hashed" lookup="stat" io="direct" rename="yes"/>
</workload>
