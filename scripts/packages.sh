# shellcheck shell=bash
# The Debian packages that each ./dev verb needs, and how they are installed.

as_root() {
  if [[ $EUID -eq 0 ]]; then "$@"; else sudo "$@"; fi
}

apt_update() {
  [[ -n ${apt_is_updated:-} ]] || as_root apt-get update -qq >&2
  apt_is_updated=yes
}

is_installed() {
  [[ $(dpkg-query -W -f '${db:Status-Abbrev}' "$1" 2>/dev/null) == *ii* ]]
}

need() {
  if ! command -v apt-get >/dev/null; then
    echo "dev: this system has no apt; install your equivalents of: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    is_installed "$package" || missing+=("$package")
  done
  [[ ${#missing[@]} -gt 0 ]] || return 0
  echo "dev: installing ${missing[*]}" >&2
  apt_update
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

need_for_building() {
  local llhttp=libllhttp-dev
  if grep -qs bookworm /etc/os-release; then llhttp=node-llhttp; fi
  need libc6-dev ninja-build libssl-dev libcli11-dev libspdlog-dev "$llhttp" "$@"
}

need_for_testing() {
  need_for_building libgtest-dev libuv1-dev python3 openssl curl "$@"
}

need_for_benchmarks() {
  need_for_building libev-dev libevent-dev libuv1-dev libasio-dev libcpp-httplib-dev pkgconf python3 "$@"
}

# Installing a server's package would start it as a service. So these are unpacked into a folder, and
# only the libraries that they use are installed.
unpack() {
  local folder=$1 package libraries
  shift
  mkdir -p "$folder"
  for package in "$@"; do
    [[ ! -e $folder/$package.unpacked ]] || continue
    echo "dev: unpacking $package into $folder" >&2
    apt_update
    (cd "$folder" && apt-get download -qq "$package" 2>&1 | sed '/unsandboxed/d' >&2)
    mapfile -t libraries < <(dpkg-deb -f "$folder/${package}_"*.deb Depends | tr ',' '\n' |
      sed -nE 's/^ *(lib[^ ]+|zlib[^ ]+).*/\1/p' | grep -v '^libjs')
    need "${libraries[@]}"
    dpkg-deb -x "$folder/${package}_"*.deb "$folder"
    rm "$folder/${package}_"*.deb
    touch "$folder/$package.unpacked"
  done
}
