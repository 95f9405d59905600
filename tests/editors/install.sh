#!/bin/sh
# Installs the editors that these tests drive, and links them into DIR/bin for PATH.
# Needs micromamba, and apt-get where chromium is absent.
set -eu

mkdir -p "${1:?usage: install.sh DIR}/bin"
prefix=$(cd "$1" && pwd)

from_conda_forge() {
    name=$1 program=$2 package=$3
    home="$prefix/$name"
    if [ ! -x "$prefix/bin/$name" ]; then
        rm -rf "$home"
        micromamba create --yes --quiet --prefix "$home" --channel conda-forge "$package"
        # code-server needs its own Node.js, which must not hide the machine's from anything else.
        printf '#!/bin/sh\nPATH="%s/bin:$PATH" exec "%s/bin/%s" "$@"\n' "$home" "$home" "$program" >"$prefix/bin/$name"
        chmod +x "$prefix/bin/$name"
    fi
}

from_conda_forge nvim nvim "nvim=0.12"
from_conda_forge nvim-0.11 nvim "nvim=0.11"
from_conda_forge code-server code-server "code-server=4.114"

if ! command -v chromium >/dev/null; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-dejavu-core
fi
