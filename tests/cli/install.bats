#!/usr/bin/env bats
load common

runs_by_itself() { # PREFIX
  strace -f -qq -e trace=%file -o files "$1/bin/aiload" run -r "$1/share/aiload/examples/small.rc" --load "1 2" --dataset-per-job 64M \
    --io buffered --warmup 0 --runtime 0.5 -s r m || [ $? = 3 ]
  holds r '.workload.name == "AI_IMAGE" and .points[1].op_count > 0'
  lacks "$(cat files)" "$TOP/"
  xmllint --noout --schema "$1/share/aiload/schemas/workload.xsd" "$1/share/aiload/examples/ai_image.xml"
}

# bats test_tags=slow
@test "the source archive builds and installs, and the program needs nothing from it" {
  need_plain_build
  make -s -C "$TOP" dist BUILD="$WORK"
  tar -xf aiload-*.tar.gz
  MAKEFLAGS='' make -s -j"$(nproc)" -C aiload-*/ install BUILD=build CFLAGS=-O0 DESTDIR="$WORK/root" PREFIX=/opt/a
  rm -r aiload-*/
  runs_by_itself root/opt/a
}

@test "the Debian package has its dependencies, manual and completion, and runs" {
  need_plain_build
  command -v dpkg-shlibdeps || skip "this is not a Debian system"
  make -s -C "$TOP" deb BUILD="$BUILD"
  package=$(echo "$BUILD/aiload_$(aiload --version | cut -d' ' -f2)"_*.deb)
  for library in liburing libxml2 libzstd libnuma libjson-c libblkid; do
    contains "$(dpkg-deb -f "$package" Depends)" $library
  done
  dpkg-deb -x "$package" root
  runs_by_itself root/usr
  man --warnings -l root/usr/share/man/man1/aiload.1.gz >page 2>complaints
  [ ! -s complaints ]
  grep -q -- '--dataset-per-job SIZE' page
  # shellcheck disable=SC2016 # the inner shell expands them
  complete='. root/usr/share/bash-completion/completions/aiload; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)); _aiload aiload "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}"'
  [ "$(bash -c "$complete" - aiload se)" = search ]
  [ "$(bash -c "$complete" - aiload run --wa)" = --warmup ]
  [ "$(bash -c "$complete" - aiload run --io d)" = direct ]
}

@test "the reference page matches the settings table" {
  need_plain_build
  make -s -C "$TOP" BUILD="$BUILD" "$BUILD/manual.markdown"
  diff "$BUILD/manual.markdown" "$TOP/docs/reference.md"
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
