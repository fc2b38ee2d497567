#!/usr/bin/env bats
# Workload files of DLIO and MLPerf Storage, and step times. The models' figures are MLPerf's.
# shellcheck disable=SC2016 # the dollars are for Hydra
load common

# model NAME LOADER FORMAT SAMPLES-A-FILE LENGTH STDEV BATCH THREADS STEP UTILISATION
model() {
  cat <<END
model: {name: $1}
framework: $2
dataset:
  format: $3
  num_files_train: 168
  num_samples_per_file: $4
  record_length_bytes: $5
  record_length_bytes_stdev: $6
  data_folder: /data
reader:
  data_loader: $2
  batch_size: $7
  read_threads: $8
train:
  computation_time: $9
metric:
  au: ${10}
END
}

mine() { model mine pytorch npz 1 65536 0 2 2 0.02 0.5; }
figures() { aiload workloads "$1" --json | jq -S "${2:-del(.source)}"; }

llama() { # LAYERS HIDDEN FEED-FORWARD HEADS
  printf '%s\n' 'workflow: {train: False, checkpoint: True}' 'checkpoint: {num_checkpoints_write: 4}' \
    "model: {name: llama, num_layers: $1, transformer: {vocab_size: 128256, hidden_size: $2, ffn_hidden_size: $3, num_attention_heads: $4, num_kv_heads: 8}}"
}

@test "MLPerf's figures give the built-in models" {
  model unet3d pytorch npz 1 146600628 68341808 7 4 0.323 0.90 >unet3d_h100.yaml
  model resnet50 tensorflow tfrecord 1251 114660.07 0 400 8 0.224 0.90 >resnet50_h100.yaml
  model cosmoflow tensorflow tfrecord 1 2828486 71311 1 4 0.00350 0.70 >cosmoflow_h100.yaml
  model retinanet pytorch jpeg 1 322957 0 24 8 0.04755 0.85 >retinanet_b200.yaml
  for file in *.yaml; do
    diff <(figures "$file" .) <(figures "${file%_*}" .)
  done
  model retinanet pytorch jpeg 1 322957 0 32 8 0.0634 0.85 >retinanet_mi355.yaml
  aiload plan --workload RETINANET --accelerator mi355 --quick --json m >built-in.json
  holds built-in.json '.workload.training | .batch == 32 and .compute_s == 0.0634'
  diff <(figures retinanet_mi355.yaml .training) <(jq -S '.workload.training | .files_per_job = 12000' built-in.json)

  # A model of the same name that differs in one figure is the user's own.
  model unet3d pytorch npz 1 146600628 68341808 7 5 0.323 0.90 >more.yaml
  [ "$(figures more.yaml '[.built_in, .training.readers, .training.files_per_job] | join(" ")')" = '"false 5 168"' ]
}

@test "a transformer's shape gives its checkpoint, and steps between checkpoints their interval" {
  llama 32 4096 14336 32 >8b.yaml
  [ "$(figures 8b.yaml '.checkpoint | [.size_bytes, .repeats]')" = "$(figures CHECKPOINT '[.checkpoint.size_bytes, 4]')" ]
  llama 80 8192 28672 64 >70b.yaml
  aiload workloads 70b.yaml --json >70b.json
  holds 70b.json '.checkpoint.size_bytes | near(14 * 70.55e9; 0.01)'
  { mine | sed 's/name: mine/&, model_size_bytes: 1000000/' && printf '%s\n' 'workflow: {checkpoint: True}' 'checkpoint: {steps_between_checkpoints: 250}'; } >both.yaml
  aiload workloads both.yaml --json >both.json
  holds both.json '.checkpoint | .size_bytes == 1000000 and .every_s == 5'
  aiload plan --workload both.yaml --step-time 4ms --json m >faster.json
  holds faster.json '.workload.checkpoint.every_s == 1'
}

@test "a file runs, resumes and sweeps as the XML that it prints, and names the keys that do nothing" {
  mine >mine.yaml
  aiload workloads mine.yaml >mine.xml 2>log
  logged dataset.data_folder
  lacks "$(cat log)" batch_size
  diff <(figures mine.yaml .) <(figures mine.xml .)
  measure run --workload mine.yaml --warmup 0 --runtime 1 -s r m 2>log
  logged dataset.data_folder
  holds r '.workload.name == "MINE" and .workload.limits.utilisation == 50 and .points[0].training.steps > 0 and .points[0].errors == 0'
  measure run --resume results/r --workload mine.yaml --num-runs 2
  holds r '(.points | length) == 2'
  aiload sweep --workload mine.yaml --dir a=m --io buffered --io direct --json >sweep.json
  holds sweep.json '.workload.source | test("MINE")'
}

@test "old names, and the ways in which people save a file, change nothing" {
  mine >mine.yaml
  mine | sed 's/$/\r/; 1s/^/\xef\xbb\xbf# caf\xc3\xa9\r\n---\r\n\r\n/' >windows.yaml
  mine | iconv -t UTF-16 >wide.yml
  mine | sed 's/model: .*/model: mine/; s/_bytes//; s/time: 0.02/time: {mean: 0.02, stdev: 0.001}/' >old.yaml
  mine | sed 's/pytorch/"PyTorch"/; s/batch_size/Batch_Size/; s/65536/65_536.0/; s/npz/NPZ # numpy/' >typed.yaml
  { echo workload: && mine | sed 's/^/    /'; } >hydra.yaml
  mine >no-suffix
  [ "$(figures mine.yaml .training.batch)" = 2 ]
  for file in windows.yaml wide.yml old.yaml typed.yaml hydra.yaml no-suffix <(mine); do
    diff <(figures "$file" .) <(figures mine.yaml .)
  done
}

@test "what aiload cannot emulate, or cannot read, is refused by its key and line" {
  edited() { # CODE VALUE SED-SCRIPT
    mine | sed "$3" >w.yaml
    refused "$1" w.yaml "$2" -- plan --workload w.yaml m
  }
  edited cannot-emulate reader.data_loader 's/data_loader: pytorch/data_loader: dali/'
  edited cannot-emulate w.yaml:4 's/npz/hdf5/'
  edited cannot-emulate dataset.format 's/npz/indexed_binary/'
  edited cannot-emulate dataset.compression 's/data_folder: .*/compression: gzip/'
  edited cannot-emulate reader.read_threads 's/read_threads: 2/read_threads: 0/'
  edited cannot-emulate reader.preprocess_time 's/read_threads: 2/preprocess_time: 0.1/'
  edited cannot-emulate reader.preprocess_time.max 's/read_threads: 2/preprocess_time: {type: uniform, min: 0, max: 1}/'
  edited cannot-emulate train.computation_time '/computation_time/d'
  edited cannot-emulate defaults '1i defaults: [_self_]'
  edited bad-workload dataset.record_length_bytes '/record_length_bytes:/d'
  edited bad-workload reader.batch_size 's/batch_size: 2/batch_size: ${other}/'
  edited bad-workload reader.batch_size 's/batch_size: 2/batch_size: 2.5/'
  edited bad-workload reader.batch_size 's/batch_size: 2/batch_size: [1, 2]/'
  edited bad-workload train.computation_time 's/0.02/0,02/'
  edited bad-workload reader.batch_size 's/read_threads/batch_size/'
  edited bad-workload reader.batchsize 's/batch_size/batchsize/'
  edited bad-workload readers.data_loader 's/^reader:/readers:/'
  edited bad-workload w.yaml:13 's/^  read_threads/read_threads/'
  edited bad-workload record_lenght_bytes 's/length_bytes:/lenght_bytes:/'
  edited bad-workload metric.au 's/au: 0.5/au: 50/'
  edited bad-workload readers 's/read_threads: 2/read_threads: 999999/'
  edited bad-yaml w.yaml:12 's/^  batch_size/\tbatch_size/'
  edited bad-yaml w.yaml:17 's/au: /au:\xc2\xa0/'
  edited too-large w.yaml '1i loop: &a {again: *a}'
  edited bad-workload DLIO 's/dataset\|reader/other&/'
  head -c 900000 /dev/zero | tr '\0' '[' >deep.yaml
  refused too-large deep.yaml -- workloads deep.yaml
}

@test "a default that stands in for a missing value is named" {
  mine | sed 's/batch_size: 2/batch_size:/; /num_files_train/d' >w.yaml
  aiload workloads w.yaml >w.xml 2>log
  logged 'reader.batch_size is 1' 'dataset.num_files_train is 8'
  mine >w.yaml
  aiload workloads w.yaml >w.xml 2>log
  lacks "$(cat log)" defaults
}

@test "--step-time stands for an accelerator that is not listed" {
  step() { aiload plan --quick --json "$@" m | jq -c '.workload.training | [.accelerator, .compute_s, .batch]'; }
  [ "$(step --workload RETINANET --step-time 20ms)" = '[null,0.02,24]' ]
  [ "$(step --workload RETINANET --step-time 0.02 --accelerator x900)" = '["x900",0.02,24]' ]
  [ "$(step --workload RETINANET --step-time 20ms --accelerator mi355)" = '["mi355",0.02,32]' ]
  refused unknown-accelerator --step-time -- plan --workload RETINANET --accelerator x900 m
  refused no-effect --step-time -- plan --step-time 20ms m
  mine >mine.yaml
  echo STEP_TIME=100ms >rc
  measure run -r rc --workload mine.yaml --warmup 0 --runtime 1 -s r m
  measure run --resume results/r --num-runs 2
  holds r 'all(.points[]; .training.steps >= 1 and .training.steps <= 11)'
}
