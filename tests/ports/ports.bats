#!/usr/bin/env bats
# Builds for other machines, and runs what was built. What they download stays in BUILD/ports.
# shellcheck disable=SC2030,SC2031 # each test sets PORT for the helpers that it calls
load ../cli/common
load ../cli/bucket

PORTS=$BUILD/ports
MAIN=(run --dataset-per-job 64M --warmup 0 --runtime 2)
STRICT=(-s -k -j"$(nproc)" CFLAGS=-O1 EXTRA_FLAGS=-Werror)

# Sets MIRROR to the Debian archive that this machine uses.
need_debian() {
  need debian
  archive() { apt-get indextargets --format "\$(REPO_URI)" 'Label: Debian' | head -n 1; }
  [ -n "$(archive)" ] || apt-get update -qq || true
  MIRROR=$(archive)
  [ -n "$MIRROR" ]
}

# Work that has no deadline gives way to the real-time tests that .ci/run runs beside these.
when_idle() { chrt --idle 0 "$@"; }

has_shared_ring() { [ -z "$("$TOP/tests/skip-causes" shared_ring disk)" ]; }

# Builds aiload and the unit tests in the folder PORT, and runs those that LEAVE_OUT does not match.
build_and_test() { # RUNNER MAKE-ARGUMENT...
  local units=("$TOP"/tests/unit/*.c)
  units=("${units[@]/#$TOP/$PORT}")
  MAKEFLAGS='' when_idle make -C "$TOP" "${STRICT[@]}" BUILD="$PORT" "${@:2}" all "${units[@]%.c}"
  (cd "$TOP" && printf '%s\n' "${units[@]%.c}" | grep -vE "${LEAVE_OUT:-^$}" | FEW_TRIALS=1 when_idle xargs -P "$(nproc)" -n 1 "$1") >units 2>&1 ||
    { grep -E 'ERROR|LINE|FAILED|signal' units && false; }
}

renders_as_this_build_does() { # COMMAND...
  for name in clients search training baseline import; do
    for format in text html json; do
      "$@" report "$FIXTURES/golden/$name.json" --format $format >rendered
      aiload report "$FIXTURES/golden/$name.json" --format $format | diff - rendered
    done
  done
  for factor in 1 1.1 3 3.2; do
    jq ".label = \"v${factor%.*}\" | .suffix = \"$factor\" | .points[].latency_ms.mean *= $factor" "$FIXTURES/golden/clients.json" >"scaled-$factor.json"
  done
  "$@" compare scaled-*.json >rendered
  aiload compare scaled-*.json | diff - rendered
}

# The command runs aiload in a folder that has the files of FOLDER.
uses_a_bucket() { # FOLDER COMMAND...
  make_certificate
  serve s certificate.pem key.pem
  write_training w.xml 2 9M
  [ "$1" = . ] || cp certificate.pem w.xml "$1"
  inject s 'GET .dat 503 5' 'PUT partNumber reset 2'
  "${@:2}" run --workload w.xml --checkpoint 9M "${BRIEF[@]}" --verify --ca-file certificate.pem -s bucket "$B" || [ $? = 3 ]
  holds "$1/results/bucket/result.json" '.points[0] | .errors == 0 and .checkpoint.count == 1 and .all_requests.throttled > 0'
  "${@:2}" clean --ca-file certificate.pem "$B"
  curl -fsS --cacert certificate.pem "https://127.0.0.1:$S3_PORT/_/state" | jq -e '.objects == [] and .uploads == []'
}

# Its mounts end with it.
in_debian_11() {
  # shellcheck disable=SC2016 # the inner shell expands them
  unshare -m sh -ec 'mount --bind "$0" "$0"; for tree in proc sys dev; do mount --rbind /$tree "$0/$tree"; done
    work=$1; shift; mkdir -p "$0/job"; mount --bind "$work" "$0/job"
    exec chroot "$0" env -C /job -u BUILD -u MAKEFLAGS -u TMPDIR LC_ALL=C.UTF-8 "$@"' "$PORT" "$WORK" "$@"
}

@test "in Debian 11, with liburing 0.7, make demo works and the main job goes through the shared ring" {
  need_root
  need_debian
  need_shared_ring
  need mounts
  PORT=$PORTS/debian-11
  if [ ! -e "$PORT/usr/bin/make" ]; then
    need debian_11
    when_idle debootstrap --variant=minbase --include=make bullseye "$PORT" "$MIRROR"
  fi
  make -s -C "$TOP" dist BUILD="$WORK"
  mkdir source
  tar -xf aiload-*.tar.gz -C source --strip-components 1
  in_debian_11 make -k -C source demo EXTRA_FLAGS=-Werror >said
  contains "$(cat said)" "$NOTICE"
  holds source/build/results/*/result.json '.status == "complete" and (.points | length) == 3'
  [ "$(in_debian_11 pkg-config --modversion liburing)" = 0.7 ]

  in_debian_11 source/build/aiload "${MAIN[@]}" --io direct --load 2 -s old m || [ $? = 3 ]
  holds old '.points[0] | .errors == 0 and .op_count > 1000 and .generator.shared_ring.transfers > 300'
  in_debian_11 source/build/aiload "${MAIN[@]}" --io buffered --verify -s verified m || [ $? = 3 ]
  holds verified '.points[0] | .errors == 0 and .read_bytes > 0'
  uses_a_bucket . in_debian_11 source/build/aiload
}

# Installs packages of conda-forge, and of no other channel, in the folder CONDA.
fetch_from_conda_forge() { # PACKAGE...
  need debian micromamba
  [ ! -e "$CONDA/ready" ] || return 0
  when_idle micromamba create -qy -p "$CONDA" --override-channels -c conda-forge "$@"
  touch "$CONDA/ready"
}

# Offers this machine's other libraries in PORT. No header of its glibc or kernel may come with them.
borrow_libraries() {
  mkdir -p "$PORT"/{include,lib}
  ln -sf /usr/include/{zstd{,_errors}.h,numa{,if}.h,libsmartcols,libmount,blkid,xxhash.h,yaml.h,zlib.h,zconf.h,cmocka.h,x86_64-linux-gnu/curl} "$PORT/include"
  mkdir -p "$PORT/include/openssl"
  ln -sf /usr/include/{,x86_64-linux-gnu/}openssl/* "$PORT/include/openssl"
  ln -sf /usr/lib/x86_64-linux-gnu/lib{zstd,numa,smartcols,mount,blkid,xxhash,yaml,curl,crypto,z,cmocka}.so "$PORT/lib"
}

build_and_test_with_conda() { # FOLDER-OF-SHARED-LIBRARIES MAKE-ARGUMENT...
  build_and_test env CC="$CONDA/bin/x86_64-conda-linux-gnu-gcc" PKG_CONFIG=true \
    CPPFLAGS="$(printf -- '-isystem %s ' "$PORT"/include{,/libsmartcols,/libmount,/blkid})" \
    LDFLAGS="-L$1 -L$PORT/lib -Wl,-rpath,$1,--allow-shlib-undefined" \
    LIBS='-luring -lxml2 -lzstd -lnuma -ljson-c -lsmartcols -lmount -lblkid -lxxhash -lyaml -lcurl -lcrypto -lz -lm -pthread' "${@:2}"
  ! has_shared_ring || lacks "$(cat units)" SKIPPED
}

@test "with the newest gcc, libxml2, json-c and liburing, the unit tests and the main job pass, and results are read back" {
  CONDA=$PORTS/conda-newest PORT=$PORTS/newest
  # The lower bounds only keep a solver from settling for old releases.
  fetch_from_conda_forge 'gcc_impl_linux-64>=15' 'sysroot_linux-64>=2.34' 'libxml2-devel>=2.14' 'json-c>=0.18' 'liburing>=2.12'
  borrow_libraries
  ln -sf "$CONDA"/include/{liburing{,.h},libxml2/libxml,unicode,iconv.h,json-c} "$PORT/include"
  # Users build with -O2, and some of gcc's warnings need it.
  build_and_test_with_conda "$CONDA/lib" CFLAGS=-O2
  for library in uring xml2 json-c; do
    contains "$(ldd "$PORT/aiload")" "$CONDA/lib/lib$library.so"
  done
  renders_as_this_build_does "$PORT/aiload"

  AILOAD=$PORT/aiload
  measure "${MAIN[@]}" --io direct --label München --tag 'site=東京 🗼' -s new m
  holds new '.label == "München" and (.points[0] | .errors == 0 and .op_count > 500)'
  ! has_shared_ring || holds new '.points[0].generator.shared_ring.transfers > 100'
  for format in text html xml json; do
    aiload report results/new --format $format >read-back.$format
    "$BUILD/aiload" report results/new --format $format | diff - read-back.$format
  done
  contains "$(cat read-back.text)" '東京 🗼'
  holds read-back.json '.label == "München"'
  measure run --resume results/new --num-runs 2
  holds new '.label == "München" and .tags.site == "東京 🗼" and (.points | length) == 2'
}

@test "with gcc 8.5, glibc 2.28 and json-c 0.13.1, as in RHEL 8, the unit tests and the main job pass" {
  CONDA=$PORTS/conda-rhel-8 PORT=$PORTS/rhel-8
  fetch_from_conda_forge gcc_impl_linux-64=8.5.0 sysroot_linux-64=2.28 json-c=0.13.1
  borrow_libraries
  ln -sf /usr/include/{liburing{,.h},libxml2/libxml,unicode} "$CONDA/include/json-c" "$PORT/include"
  ln -sf /usr/lib/x86_64-linux-gnu/lib{uring,xml2}.so "$CONDA"/lib/libjson-c.so* "$PORT/lib"
  build_and_test_with_conda "$PORT/lib"
  contains "$(ldd "$PORT/aiload")" "$PORT/lib/libjson-c.so.4"

  # Nothing that it calls is newer than RHEL 8's.
  for newest in GLIBC_2.28 LIBXML2_2.9.7 SMARTCOLS_2.32 MOUNT_2.32 BLKID_2.32; do
    wanted=$(nm -Du "$PORT/aiload" | grep -o "@${newest%_*}_.*" | tr -d @ | sed -E 's/_([0-9])_/_\1./')
    [ -n "$wanted" ]
    [ "$(sort -V <<<"$wanted"$'\n'$newest | tail -n 1)" = $newest ]
  done
  renders_as_this_build_does "$PORT/aiload"
  # shellcheck disable=SC2034 # the helpers run it
  AILOAD=$PORT/aiload
  measure "${MAIN[@]}" --io direct --seed 9223372036854775807 -s old m
  holds old '.points[0] | .errors == 0 and .op_count > 500'
  grep -q '"seed": *9223372036854775807' results/old/result.json
  refused too-large 9223372036854775807 -- "${MAIN[@]}" --seed 9223372036854775808 m
}

# Unpacks Debian's arm64 libraries into ROOT. This machine's own package lists stay as they are.
fetch_arm64() { # ROOT
  mkdir -p apt/{lists,archives}/partial "$1"
  : >apt/status
  local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o APT::Sandbox::User="$(id -un)"
    -o Dir::State="$WORK/apt" -o Dir::State::status="$WORK/apt/status" -o Dir::Cache="$WORK/apt")
  "${apt[@]}" update || true # another publisher's archive may lack arm64
  "${apt[@]}" install -y --download-only --no-install-recommends lib{uring,xml2,zstd,numa,json-c,smartcols,mount,blkid,xxhash,yaml,curl4-openssl,ssl,cmocka}-dev zlib1g-dev
  for package in apt/archives/*.deb; do dpkg-deb -x "$package" "$1"; done
  find "$1" -lname '/*' | while read -r link; do ln -snf "$1$(readlink "$link")" "$link"; done
  touch "$1/ready"
}

@test "for arm64, the unit tests and a posix run pass under qemu, and x86-64 verifies the data set" {
  need_debian
  root=$PORTS/arm64-root PORT=$PORTS/arm64
  [ -e "$root/ready" ] || fetch_arm64 "$root"
  export QEMU_LD_PREFIX=$root PKG_CONFIG_SYSROOT_DIR=$root PKG_CONFIG_LIBDIR=$root/usr/lib/aarch64-linux-gnu/pkgconfig:$root/usr/share/pkgconfig
  # These statistical simulations would take minutes under qemu.
  LEAVE_OUT='unit/(slices|comparing)' build_and_test qemu-aarch64 CC="aarch64-linux-gnu-gcc --sysroot=$root"
  renders_as_this_build_does qemu-aarch64 "$PORT/aiload"

  # qemu drops the alignment from statx's answer, which then says that there is no direct I/O.
  qemu-aarch64 "$PORT/aiload" "${MAIN[@]}" --engine posix --io buffered -s arm m || [ $? = 3 ]
  holds arm '.points[0] | .errors == 0 and .populating.bytes > 0 and .write_bytes > 0'
  measure "${MAIN[@]}" --io direct --verify -s x86 m
  holds x86 '.points[0] | .errors == 0 and .populating.bytes == 0 and .read_bytes > .dataset_bytes'
}

# Makes the folder "root" with glibc 2.28 and nothing else, not even a shell.
make_clean_root() {
  need root mounts debian micromamba
  MAKEFLAGS='' when_idle make -s -C "$TOP" portable rpm BUILD="$PORTS"
  mkdir -p root/{lib64,proc,sys,dev,job/m}
  cp -L "$PORTS"/portable/tools/x86_64-conda-linux-gnu/sysroot/lib64/{ld-linux-x86-64.so.2,libc.so.6,libm.so.6,libpthread.so.0,libdl.so.2,librt.so.1,libresolv.so.2} root/lib64
  contains "$(chroot root /lib64/libc.so.6)" 'version 2.28'
}

in_clean_root() {
  # shellcheck disable=SC2016 # the inner shell expands them
  unshare -m sh -ec 'mount --bind root root; for tree in proc sys dev; do mount --rbind /$tree root/$tree; done
    exec env -i $(env | grep -E "^AWS_(ENDPOINT|ACCESS|SECRET)") unshare --root root --wd /job "$@"' - "$@"
}

main_job_runs_in_clean_root() { # PROGRAM
  in_clean_root "$1" "${MAIN[@]}" --io direct --load '1 2' --label München -s r m || [ $? = 3 ]
  holds root/job/results/r/result.json '.status == "complete" and .label == "München" and all(.points[]; .errors == 0 and .op_count > 500)'
  ! has_shared_ring || holds root/job/results/r/result.json '.points[0].generator.shared_ring.transfers > 100'
  for format in text html; do
    in_clean_root "$1" report results/r --format $format | diff - <(aiload report root/job/results/r --format $format)
  done
  in_clean_root "$1" clean m
  [ -z "$(ls -A root/job/m)" ]
}

@test "the portable archive runs from any folder with only glibc 2.28, and has each library's licence" {
  make_clean_root
  mkdir 'root/any where'
  tar -xf "$PORTS"/aiload-*-linux-x86_64.tar.gz -C 'root/any where' --strip-components 1
  ln -s '/any where/bin/aiload' root/link
  main_job_runs_in_clean_root /link
  uses_a_bucket root/job in_clean_root /link
  for package in liburing libxml2-16 zstd json-c xxhash yaml libnuma util-linux libiconv libcurl openssl; do
    [ -n "$(find "root/any where/share/doc/aiload/licences/$package" -type f -size +0)" ]
    grep -q "^$package " 'root/any where/share/doc/aiload/licences/README'
  done
  # On this machine, which has libraries of the same names, it takes its own.
  lacks "$(ldd 'root/any where/bin/aiload' | grep -vE 'lib(c|m|dl|rt|pthread|resolv)\.so|ld-linux')" '=> /lib'
}

@test "the rpm needs only glibc 2.28, installs, runs the main job and uninstalls" {
  make_clean_root
  package=$(echo "$PORTS"/aiload-*.rpm)
  in_root=(rpm --root "$WORK/root" --dbpath /var/lib/rpm)
  [ "$("${in_root[@]}" -qp --requires "$package" | grep -v ^rpmlib)" = 'libc.so.6(GLIBC_2.28)(64bit)' ]
  # glibc is there, but not as a package.
  "${in_root[@]}" -i --nodeps "$package"
  "${in_root[@]}" -V --nodeps --nouser --nogroup aiload
  main_job_runs_in_clean_root /usr/bin/aiload
  [ -s root/usr/share/doc/aiload/licences/README ]
  "${in_root[@]}" -e aiload
  [ -z "$(find root/usr -path '*aiload*')" ]
}
