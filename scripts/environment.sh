# Creates and enters the toolchain's environment. Sourced by ./dev, which sets $root and log_message().
# It lives outside the checkout with the compiler cache, so that every clone shares both.

cache=${DIALGYM_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/dialgym}
prefix=$cache/env-$(sha256sum <"$root/environment.yml" | cut -c1-12)
tools=$cache/tools-$(sha256sum <"$root/packaging/tools.yml" | cut -c1-12)

micromamba_url=https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0/micromamba-linux-64
micromamba_sha256=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3

find_installer() {
  local name
  for name in micromamba mamba conda "$cache/micromamba"; do
    type -P "$name" && return
  done
  log_message "downloading micromamba"
  curl --fail --location --silent --show-error --output "$cache/micromamba.part" "$micromamba_url" || return
  sha256sum --check --quiet <<<"$micromamba_sha256  $cache/micromamba.part" >&2 || return
  chmod +x "$cache/micromamba.part"
  mv "$cache/micromamba.part" "$cache/micromamba"
  echo "$cache/micromamba"
}

# create_environment DIRECTORY FILE WHAT
create_environment() {
  local installer
  installer=$(find_installer)
  log_message "installing $3 in $1, once"
  rm -rf "$1"
  "$installer" env create --yes --quiet --prefix "$1" --file "$2"
}

# install_requirements FILE
install_requirements() {
  log_message "installing the Python packages of $1"
  "$prefix/bin/python" -m pip install --quiet --root-user-action=ignore --requirement "$root/$1"
}

# need_requirements FILE
need_requirements() {
  once "$prefix/.python-$(sha256sum <"$root/$1" | cut -c1-12)" install_requirements "$1"
}

# once STAMP COMMAND...: the stamp is written last, so an interrupted set-up starts again.
once() {
  [[ -e $1 ]] && return
  mkdir -p "$cache"
  (
    flock 9
    [[ -e $1 ]] || { "${@:2}" >&2; touch "$1"; }
  ) 9>"$cache/lock"
}

enter_environment() {
  once "$prefix/.complete" create_environment "$prefix" "$root/environment.yml" "the toolchain and libraries (4 GB)"
  need_requirements requirements-build.txt
  export PATH=$prefix/bin:$PATH CC=$prefix/bin/gcc CXX=$prefix/bin/g++
  export CMAKE_PREFIX_PATH=$prefix${CMAKE_PREFIX_PATH:+:$CMAKE_PREFIX_PATH}
  export CCACHE_DIR=$cache/ccache CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
  export CCACHE_DEPEND=1  # A miss then does not run the preprocessor a second time.
  export CCACHE_SLOPPINESS=pch_defines,time_macros  # Required for precompiled headers.
}

need_python_packages() {
  need_requirements requirements-dev.txt
  need_requirements packaging/requirements.txt
}

need_tools() {
  once "$tools/.complete" create_environment "$tools" "$root/packaging/tools.yml" "rattler-build and libc++"
  export DIALGYM_TOOLS=$tools
}
