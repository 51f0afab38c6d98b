#!/bin/sh
# Writes the seeds of a family for fuzz_targets/environment.rs. Needs gcc.
# Usage: fuzz/seed-environments.sh metadata|linking CORPUS
set -eu
samples=$(realpath "$(dirname "$0")/../tests/fixtures")
corpus=$(realpath "$2")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# put PATH LINE...
put() {
    path=$1 && shift
    mkdir -p "$(dirname "$path")" && printf '%s\n' "$@" >"$path"
}

# Makes the files at hand a seed, as a folder and as an archive with any links, and removes them.
seed() {
    name=$1 && shift
    find . -type f -printf '%P\0' | sort -z | xargs -0 tail -v -n +1 >"$corpus/$name-folder"
    {
        echo tar && cat "$corpus/$name-folder"
        for link; do printf '\n==> %s <==\n' "$link"; done
    } >"$corpus/$name-tar"
    find . -mindepth 1 -delete
}

# link PATH ASSEMBLY [OPTION...]: as small as the linker makes it, so that mutations hit the tables.
link() {
    path=$1 code=$2 && shift 2
    mkdir -p "$(dirname "$path")"
    echo "$code" | gcc -o "$path" -s -nostdlib -Wl,--no-as-needed,--build-id=none,-z,noexecstack \
        -Wl,-z,noseparate-code,-z,norelro,-z,max-page-size=16,-z,common-page-size=16 \
        -x assembler - -x none "$@"
}
library() { link "$@" -shared -Wl,-soname,"$(basename "$1")"; }
exports() { for name; do echo ".text; .globl $name; .type $name,%function; $name: nop"; done; }
imports() { for name; do echo ".data; .balign 8; .dc.a $name"; done; }
kernels=".section .nv_fatbin,\"a\"; .balign 8; .incbin \"$samples/nvidia/cu135_ptx_only.fatbin\""

# wheel NAME VERSION FILE [REQUIREMENT...]
wheel() {
    info=site-packages/$1-$2.dist-info
    put "$info/METADATA" 'Metadata-Version: 2.1' "Name: $1" "Version: $2" 'Requires-Python: >=3.9'
    put "$info/WHEEL" 'Wheel-Version: 1.0' 'Tag: cp312-cp312-manylinux_2_28_x86_64'
    hash=$(echo "$1" | sha256sum | cut -c-64)
    put "$info/RECORD" "$3,sha256=$hash,$(wc -c <"site-packages/$3")" '"../../bin/a,b",,' "$1-$2.dist-info/INSTALLER,,"
    shift 3
    for requirement; do echo "Requires-Dist: $requirement" >>"$info/METADATA"; done
}

# An ld.so.cache with libbase.so.1.
loader_cache() {
    mkdir -p etc
    {
        printf 'glibc-ld.so.cache1.1\1' && head -c 27 /dev/zero
        printf '\3\3\0\0\110\0\0\0\125\0\0\0' && head -c 12 /dev/zero
        printf 'libbase.so.1\0/opt/libbase.so.1\0'
    } >etc/ld.so.cache
    put etc/ld.so.conf 'include /etc/ld.so.conf.d/*.conf' /usr/local/lib
    put etc/ld.so.conf.d/a.conf '/opt # ours'
}

metadata() {
    library site-packages/ops/libops.so "$kernels"
    put site-packages/ops/version.py "cuda = '12.8'" "hip = '6.4.43482-0f2d60242'" '@triton.jit'
    wheel ops 2.8.0+cu128 ops/libops.so 'numpy<2,>=1.22' 'torch (==2.8.*)' 'b[c]~=1.4; extra == "d"' \
        'nvidia-cublas-cu12==12.8.4.1; platform_system == "Linux" and (os_name != "nt" or "x86" in platform_machine)' \
        'c @ file:///c.whl ; python_version < "3.13"'
    wheel ops_gpu 1!2.0rc1.post1 ops/libops.so 'ops===2.8.0'
    wheel torch 2.7.1 ops/version.py
    put pyvenv.cfg 'include-system-site-packages = true'
    seed wheels

    library site-packages/ops/libops.so "$kernels"
    put site-packages/ops.egg-info/PKG-INFO 'Name: Ops.Lib' 'Version: 1.0' 'Summary: folded' ' line'
    put site-packages/ops.egg-info/requires.txt 'a>=1' '[:sys_platform == "win32"]' b '[extra]' 'c!=2'
    put site-packages/ops.egg-info/installed-files.txt ../ops/libops.so
    seed egg

    library lib/libops.so "$kernels"
    record='"name": "ops", "version": "1.0", "depends": ["conda-forge::cuda-version >=12.8,<13", "b 1.* x_0"]'
    put conda-meta/ops-1.0-0.json "{$record, \"files\": [\"lib/libops.so\"]}"
    put info/index.json "{$record}"
    seed conda

    library usr/lib/libops.so "$kernels"
    put var/lib/dpkg/status 'Package: ops' 'Status: install ok installed' 'Architecture: amd64' 'Version: 1:2.0-1' \
        'Pre-Depends: a:any' 'Depends: b (>= 1) | c,' ' libcuda1' '' 'Package: b' 'Status: deinstall ok config-files'
    put var/lib/dpkg/info/ops:amd64.list /. /lib/libops.so
    loader_cache
    seed dpkg 'lib -> usr/lib'
}

# base PATH: a library with versioned symbols.
base() {
    echo 'V1 { global: start; }; V2 { global: stop; } V1;' >map
    library "$1" "$(exports start stop)" -Wl,--version-script=map,--hash-style=gnu
    rm map
}

linking() {
    base site-packages/base/lib/libbase.so.1
    library site-packages/ops/_C.cpython-312-x86_64-linux-gnu.so \
        "$kernels; $(exports PyInit__C; imports start stop cuInit); .section .rodata; .asciz \"libnvrtc.so.12\"" \
        site-packages/base/lib/libbase.so.1 "-Wl,--enable-new-dtags,-rpath,\$ORIGIN/../base/lib:/opt/\${LIB}"
    wheel ops 1.0 ops/_C.cpython-312-x86_64-linux-gnu.so base
    wheel base 1.0 base/lib/libbase.so.1
    seed module

    base opt/libbase.so.1
    echo 'GLIBC_2.34 { global: *; };' >map
    library usr/lib/libc.so.6 "$(exports puts)" -Wl,--version-script=map,--hash-style=sysv
    library usr/lib/libcudart.so.12 "$(exports cudaMalloc)"
    link usr/bin/serve "$kernels; $(imports start puts cudaMalloc)" -pie -Wl,-e,0 \
        opt/libbase.so.1 usr/lib/libc.so.6 usr/lib/libcudart.so.12 "-Wl,--disable-new-dtags,-rpath,\$ORIGIN/../lib"
    rm map
    loader_cache
    seed system 'lib -> usr/lib' 'usr/lib/libbase.so -> /opt/libbase.so.1'

    mkdir -p site-packages/ops
    cp "$samples/nvidia/clang22_windows.dll" site-packages/ops/ops.pyd
    cp "$samples/sycl-intel/sycl_wrapped.dll" site-packages/ops/cudart64_12.dll
    wheel ops 1.0 ops/ops.pyd
    sed -i s/manylinux_2_28_x86_64/win_amd64/ site-packages/ops-1.0.dist-info/WHEEL
    seed windows
}

case $1 in
metadata) metadata ;;
linking) linking ;;
*) echo "no such family: $1" >&2 && exit 2 ;;
esac
