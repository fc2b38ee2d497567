<?xml version="1.0" encoding="UTF-8"?>
<!-- A KV cache on disk as LMCache keeps it, for llama3-8b: large chunks in one folder, buffered
     I/O, and four threads in all. The load is requests a minute. RUN_RULES.md has the method. -->
<workload name="KV_LMCACHE">
  <kv-cache name="KV" bytes-per-token="131072" chunk-tokens="256" capacity="2TiB"
            readers="4" writers="4" threads="4" restore="in-turn"
            folders="flat" lookup="memory" io="buffered" rename="no"/>
</workload>
