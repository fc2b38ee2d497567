#!/usr/bin/env bats
load common

@test "the installed program needs nothing from the checkout" {
  need_plain_build
  make -s -C "$TOP" install BUILD="$BUILD" DESTDIR="$WORK/root" PREFIX=/opt/a
  strace -f -qq -e trace=%file -o files root/opt/a/bin/aiload run --dataset-per-job 64M --warmup 0 --runtime 0.5 -s r m || [ $? = 3 ]
  holds r '.workload.name == "AI_IMAGE" and .points[0].op_count > 0'
  lacks "$(grep -v chdir files)" "$TOP/"
  xmllint --noout --schema root/opt/a/share/aiload/schemas/workload.xsd root/opt/a/share/aiload/examples/ai_image.xml
}

@test "missing packages are named and installed through sudo, or listed" {
  mkdir bin
  for tool in awk sort xargs grep echo; do ln -s "$(type -P $tool)" bin; done
  fake() { printf '#!/bin/sh\n%s\n' "$2" >"bin/$1" && chmod +x "bin/$1"; }
  fake id 'echo 1000'
  fake sudo "echo \"\$*\" >>$WORK/asked"
  contains "$(PATH=$WORK/bin "$TOP/config/setup/packages" build)" "liburing-dev"
  [ ! -e asked ]
  fake dnf 'exit 1'
  # shellcheck disable=SC2016 # the fake expands it
  fake rpm '[ "$3" != numactl-devel ]'
  [ "$(PATH=$WORK/bin "$TOP/config/setup/packages" build)" = "Installing: numactl-devel" ]
  [ "$(cat asked)" = "dnf install -y numactl-devel" ]
}
