#!/usr/bin/env bats
# shellcheck disable=SC2016 # the dollars are for fakes and inner shells, or are to stay text
load common

runs_by_itself() { # PREFIX
  strace -f -qq -e trace=%file -o files "$1/bin/aiload" run -r "$1/share/aiload/examples/small.rc" --load "1 2" --dataset-per-job 64M \
    --io buffered --warmup 0 --runtime 0.5 -s r m || [ $? = 3 ]
  holds r '.workload.name == "AI_IMAGE" and .points[1].op_count > 0'
  lacks "$(cat files)" "$TOP/"
  cmp "$TOP/CHANGELOG.md" "$1/share/doc/aiload/CHANGELOG.md"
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

@test "the Debian packages have their maintainer, dependencies, manual and completion, and run" {
  need_plain_build
  need dpkg mpich
  version=$(aiload --version | cut -d' ' -f2)
  maintainer() { # VARIABLE...
    env -u DEBFULLNAME -u DEBEMAIL -u NAME -u EMAIL "$@" make -s -C "$TOP" deb BUILD="$BUILD" >&2
    for file in "$BUILD"/aiload{,-mpi}_"$version"_*.deb; do dpkg-deb -f "$file" Maintainer; done | uniq
  }
  [ "$(maintainer DEBFULLNAME=$'Storage\nLab $(x)' DEBEMAIL=lab@example.org NAME=other EMAIL=other@example.org)" = 'Storage Lab $(x) <lab@example.org>' ]
  [ "$(maintainer EMAIL='Storage Lab <lab@example.org>')" = 'Storage Lab <lab@example.org>' ]
  package=$(echo "$BUILD/aiload_$version"_*.deb)
  lacks "$(dpkg-deb -f "$package" Depends)" mpi
  for library in liburing libxml2 libzstd libnuma libjson-c libblkid; do
    contains "$(dpkg-deb -f "$package" Depends)" $library
  done
  dpkg-deb -x "$package" root
  runs_by_itself root/usr
  contains "$(dpkg-deb -f "$BUILD/aiload-mpi_$version"_*.deb Depends)" "aiload (= $version), "
  dpkg-deb -x "$BUILD/aiload-mpi_$version"_*.deb root
  mpiexec -n 2 root/usr/bin/aiload-mpi run --load 2 --dataset-per-job 64M --warmup 0 --runtime 0.5 -s ranks m || [ $? = 3 ]
  holds ranks '.workload.name == "AI_IMAGE" and (.clients | length) == 2 and .points[0].op_count > 0'
  man --warnings -l root/usr/share/man/man1/aiload.1.gz >page 2>complaints
  [ ! -s complaints ]
  grep -q -- '--dataset-per-job SIZE' page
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
  fake sudo 'echo "$*" >asked; exec "$@"'
  contains "$(PATH=$WORK/bin "$TOP/config/setup/packages" build)" "liburing-dev"
  [ ! -e asked ]
  # A plus sign marks a repository that is enabled.
  fake rpm '[ "$3" != numactl-devel ]'
  fake dnf 'if [ "$2" = repolist ]; then printf "%s\n" $REPOSITORIES | awk "{ on = sub(/^[+]/, x); print \$1, on ? \"enabled\" : \"disabled\" }"; else exit $FAILS; fi'
  while IFS='|' read -r repositories option; do
    mentions "$(REPOSITORIES=$repositories FAILS=0 PATH=$WORK/bin "$TOP/config/setup/packages" build)" numactl-devel
    [ "$(cat asked)" = "dnf install -y ${option:+--enablerepo=$option }numactl-devel" ]
  done <<'END'
fedora updates|
appstream crb-debuginfo crb|crb
baseos PowerTools|PowerTools
codeready-builder-for-rhel-8-x86_64-debug-rpms codeready-builder-for-rhel-8-x86_64-rpms|codeready-builder-for-rhel-8-x86_64-rpms
codeready-builder-for-rhel-9-rhui-debug-rpms codeready-builder-for-rhel-9-rhui-rpms|codeready-builder-for-rhel-9-rhui-rpms
codeready-builder-for-rhel-8-x86_64-rhui-rpms|codeready-builder-for-rhel-8-x86_64-rhui-rpms
rhui-codeready-builder-for-rhel-9-x86_64-rhui-source-rpms rhui-codeready-builder-for-rhel-9-x86_64-rhui-rpms|rhui-codeready-builder-for-rhel-9-x86_64-rhui-rpms
codeready-builder-for-rhel-9-x86_64-eus-rhui-rpms|codeready-builder-for-rhel-9-x86_64-eus-rhui-rpms
codeready-builder-for-rhel-9-x86_64-eus-rpms codeready-builder-for-rhel-9-x86_64-rpms +rhel-9-for-x86_64-baseos-eus-rpms|codeready-builder-for-rhel-9-x86_64-eus-rpms
codeready-builder-for-rhel-9-x86_64-eus-rpms codeready-builder-for-rhel-9-x86_64-rpms rhel-9-for-x86_64-baseos-eus-rpms|codeready-builder-for-rhel-9-x86_64-rpms
crb epel epel-testing|crb,epel
END
  run ! env REPOSITORIES=baseos FAILS=1 PATH="$WORK/bin" "$TOP/config/setup/packages" build
  contains "$output" 'CodeReady Builder'
  contains "$output" epel-release
}

@test "make mpi finds the compiler that dnf installs outside the PATH" {
  need root mounts mpich debian
  cp -a /usr/lib64 lib64
  mkdir -p lib64/mpich/bin bin
  ln -s "$(type -P mpicc)" lib64/mpich/bin
  for tool in make find cut pkg-config grep nproc; do ln -s "$(type -P $tool)" bin; done
  unshare -m sh -ec 'mount --bind lib64 /usr/lib64; PATH=$PWD/bin MAKEFLAGS= make -n -C "$0" BUILD="$PWD/b" "$PWD/b/aiload-mpi"' "$TOP" >commands
  grep -q '^/usr/lib64/mpich/bin/mpicc .* engine/cluster/mpi.c' commands
  grep -q '^/usr/lib64/mpich/bin/mpicc .*/aiload-mpi ' commands
}

@test "on Ubuntu 24.04, whose MPICH cannot start several ranks, make mpi takes Open MPI" {
  need root mounts mpich debian
  mkdir bin
  printf '#!/bin/sh\necho "$*" >>%s/asked\n' "$WORK" >bin/apt-get
  printf '#!/bin/sh\n' >bin/dpkg-query
  chmod +x bin/*
  on_ubuntu() { # CODENAME COMMAND...
    echo "UBUNTU_CODENAME=$1" >os-release
    PATH=$WORK/bin:/usr/bin unshare -m sh -ec 'mount --bind os-release /etc/os-release; exec "$@"' - "${@:2}"
  }
  [ "$(on_ubuntu noble "$TOP/config/setup/packages" mpi | cut -d: -f2-)" = ' libopenmpi-dev openmpi-bin' ]
  [ "$(on_ubuntu noble "$TOP/config/setup/find-mpicc")" = /usr/bin/mpicc.openmpi ]
  [ "$(on_ubuntu jammy "$TOP/config/setup/packages" mpi | cut -d: -f2-)" = ' libmpich-dev mpich' ]
  [ "$(on_ubuntu jammy "$TOP/config/setup/find-mpicc")" = /usr/bin/mpicc ]
}
